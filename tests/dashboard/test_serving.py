import httpx
import pytest


@pytest.fixture
def stranger(sqlite_api):
    with httpx.Client(base_url=sqlite_api.base_url, trust_env=False) as client:
        yield client


@pytest.mark.parametrize(("path", "kind"), [("/", "text/html"), ("/dashboard/main.js", "text/javascript")])
def test_files_need_no_key_and_carry_a_strict_policy(stranger, path, kind):
    reply = stranger.get(path)
    assert (reply.status_code, reply.headers["content-type"].split(";")[0]) == (200, kind)
    policy = reply.headers["content-security-policy"]
    assert policy.startswith("default-src 'none'")
    assert "unsafe" not in policy


@pytest.mark.parametrize(
    "path", ["/nothing", "/dashboard/nothing.js", "/dashboard/ui", "/dashboard/%2e%2e/app.py"]
)
def test_an_unknown_path_is_a_problem(stranger, path):
    reply = stranger.get(path)
    assert (reply.status_code, reply.headers["content-type"]) == (404, "application/problem+json")
