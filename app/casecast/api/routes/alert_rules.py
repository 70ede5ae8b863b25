"""Routes for alert rules."""

from dataclasses import asdict, replace
from typing import Annotated, Any, Literal, Self

from fastapi import Header, Response
from pydantic import BeforeValidator, Field, model_validator

from casecast.api.guard import READ, WRITE, Ctx, entity_tag, guarded_router
from casecast.api.paging import Paging
from casecast.api.schemas import Id, Input, NoticeOut, Output, Page, Text, example, json_response
from casecast.domain.alert_rules import BOTH_CAUSES, DEFAULTS, FALSE_ALARM_RATES, Cause, Rule, ThresholdKind
from casecast.domain.errors import InvalidInput
from casecast.domain.recipes import MAX_HORIZONS
from casecast.domain.series import MAX_CASES
from casecast.services.alerts import rules

router = guarded_router("Alerts")

_LONGEST = max(MAX_HORIZONS.values())
_EXAMPLE = {
    "name": "icu-pressure",
    "kind": "per_100k",
    "value": 8,
    "group": "flu-us",
    "horizons": [1, 2],
    "cutoff": 0.3,
}

Amount = Annotated[float, Field(ge=0, le=MAX_CASES, strict=True)]
FalseAlarmRate = Annotated[float, Field(ge=FALSE_ALARM_RATES[0], le=FALSE_ALARM_RATES[1])]


def _cutoff(value: object) -> object:
    if value != "roc" and not (isinstance(value, float) and 0 < value < 1):
        raise ValueError('give a probability between 0 and 1, such as 0.3, or "roc"')
    return value


Cutoff = Annotated[Annotated[float, Field(gt=0, lt=1)] | Literal["roc"], BeforeValidator(_cutoff)]


class RuleIn(Input):
    """With no `series`, `group` or `label`, it covers every series. With several, those that match all."""

    model_config = example(**_EXAMPLE)

    name: Id
    kind: ThresholdKind
    value: Amount | None = Field(
        None,
        description="The count, the rate per 100,000, or the percentile (1 to 100). `seasonal` has none.",
    )
    series: Id | None = None
    group: Id | None = None
    label: dict[Text, Text] | None = Field(
        None, min_length=1, max_length=1, description="One name and value."
    )
    horizons: list[Annotated[int, Field(ge=1, le=_LONGEST, strict=True)]] | None = Field(
        None,
        min_length=1,
        max_length=_LONGEST,
        description="Periods after the newest report. By default, all.",
    )
    cutoff: Cutoff = Field(
        0.5, description="The probability that triggers it. `roc`: the best point of the model's ROC curve."
    )
    minimum_count: Amount | None = Field(
        None, description="By default none; but 5 for counts under `p50`, `p75` and `p90`."
    )
    notify: bool = Field(True, description="Whether its alerts go to webhooks.")
    notify_on: list[Cause] | None = Field(
        None,
        min_length=1,
        max_length=2,
        description="Which alerts notify: those with a count over the threshold, those forecast to pass it, "
        "or both. By default both; but `p90` has `forecast`, and `seasonal` has `observed`.",
    )
    false_alarm_rate: FalseAlarmRate | None = Field(
        None, description="For `seasonal`: the share of quiet periods that may be flagged. By default 0.005."
    )

    @model_validator(mode="after")
    def _check_value(self) -> Self:
        if (self.value is None) != (self.kind == "seasonal"):
            raise ValueError(f"a {self.kind} rule {'needs a' if self.value is None else 'takes no'} `value`")
        if self.kind == "percentile" and not 1 <= (self.value or 0) <= 100:
            raise ValueError("a percentile's `value` is from 1 to 100: write 95, not 0.95")
        if self.false_alarm_rate is not None and self.kind != "seasonal":
            raise ValueError("only a seasonal rule takes a `false_alarm_rate`")
        return self

    def rule(self) -> Rule:
        horizons = tuple(sorted(set(self.horizons))) if self.horizons else None
        label = next(iter(self.label.items())) if self.label else None
        causes = self.notify_on or (DEFAULTS[self.name].notify_on if self.name in DEFAULTS else BOTH_CAUSES)
        notify_on = tuple(cause for cause in BOTH_CAUSES if cause in causes)
        return replace(Rule(**self.model_dump()), horizons=horizons, label=label, notify_on=notify_on)


class RuleOut(Output):
    model_config = example(
        **_EXAMPLE,
        series=None,
        label=None,
        minimum_count=None,
        notify=True,
        notify_on=["observed", "forecast"],
        false_alarm_rate=None,
    )

    name: str
    kind: ThresholdKind
    value: float | None
    series: str | None
    group: str | None
    label: dict[str, str] | None
    horizons: list[int] | None
    cutoff: float | Literal["roc"]
    minimum_count: float | None
    notify: bool
    notify_on: list[Cause]
    false_alarm_rate: float | None


class SavedRule(RuleOut):
    warnings: list[NoticeOut] = Field(description="Why it may not fire where it is meant to.")


def _described(rule: Rule) -> dict[str, Any]:
    return {**asdict(rule), "label": rule.label and dict([rule.label])}


def _reply(rule: Rule) -> Response:
    return json_response(RuleOut(**_described(rule)).model_dump())


@router.post("/alert-rules", status_code=201, openapi_extra=WRITE, response_model=SavedRule)
def create_rule(context: Ctx, body: RuleIn) -> Any:
    """Create a rule. It works at once, and its skill is measured at the next training."""
    return {**_described(body.rule()), "warnings": rules.create(context, body.rule())}


@router.get("/alert-rules", openapi_extra=READ, response_model=Page[RuleOut])
def list_rules(context: Ctx, paging: Paging) -> Any:
    """Rules in order of name, the default `p50`, `p75`, `p90` and `seasonal` among them."""
    with context.db.reading() as connection:
        by_name = rules.shown(connection)
    return paging.cut((_described(by_name[name]) for name in sorted(by_name)), lambda rule: rule["name"])


@router.get("/alert-rules/{name}", openapi_extra=READ, response_model=RuleOut)
def get_rule(context: Ctx, name: str) -> Response:
    """One rule."""
    with context.db.reading() as connection:
        return _reply(rules.get(connection, name))


@router.put("/alert-rules/{name}", openapi_extra=WRITE, response_model=SavedRule)
def replace_rule(
    context: Ctx,
    name: str,
    body: RuleIn,
    if_match: Annotated[
        str, Header(description="The rule's ETag. If it has changed since, the reply is 412.")
    ] = "*",
) -> Any:
    """Replace a rule. A default one keeps its kind, its value and whom it covers."""
    if body.name != name:
        raise InvalidInput("`name` differs from the name in the URL. To rename a rule, create a new one.")
    warnings = rules.change(
        context, body.rule(), lambda old: if_match == "*" or entity_tag(_reply(old)) in if_match
    )
    return {**_described(body.rule()), "warnings": warnings}


@router.delete("/alert-rules/{name}", status_code=204, openapi_extra=WRITE)
def delete_rule(context: Ctx, name: str) -> None:
    """Delete a rule, which withdraws its alerts. A default rule goes back to its default settings."""
    rules.delete(context, name)
