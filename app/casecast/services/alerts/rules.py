"""The rules that forecasts are checked against."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, replace

from sqlalchemy import Connection

from casecast.domain.alert_rules import DEFAULTS, QUIET_FEED, Rule
from casecast.domain.errors import Conflict, InvalidInput, NotFound, Notice, Stale, quoted
from casecast.domain.recipes import DEFAULT_HORIZONS
from casecast.domain.series import Series
from casecast.services import audit
from casecast.services.context import Context
from casecast.storage import alert_rules as rule_store
from casecast.storage import alerts, groups, public_view, registry
from casecast.storage import series as series_store
from casecast.storage.registry import ModelRow

MAX_RULES = 500
_SETTINGS = ("horizons", "cutoff", "minimum_count", "notify", "notify_on", "false_alarm_rate")


def shown(connection: Connection) -> dict[str, Rule]:
    """By name. A rule's group or label may name a district, so a read key gets only its series' rules."""
    rules = rule_store.load(connection)
    if not public_view.active.get():
        return rules
    covering = rule_store.covering(connection, list(series_store.find(connection).values()))
    return {name: rule for name, rule in rules.items() if rule in covering or not (rule.group or rule.label)}


def get(connection: Connection, name: str) -> Rule:
    if (rule := shown(connection).get(name)) is None:
        raise NotFound(f"There is no alert rule {quoted(name)}. GET /alert-rules lists those that exist.")
    return rule


def create(context: Context, rule: Rule) -> list[Notice]:
    """Returns warnings about where the rule cannot fire."""
    with context.db.writing() as connection:
        rules = rule_store.load(connection)
        if rule.name in rules or rule.name == QUIET_FEED:
            raise Conflict(f"The name {quoted(rule.name)} is taken. Choose another, or edit that rule.")
        if len(rules) >= MAX_RULES:
            raise InvalidInput(
                f"There can be {MAX_RULES} rules. Delete some, or let one cover a group or label."
            )
        return _save(context, connection, None, rule)


def change(context: Context, rule: Rule, was_seen: Callable[[Rule], bool] = lambda old: True) -> list[Notice]:
    """`was_seen` says whether the caller knew the rule as it is now."""
    with context.db.writing() as connection:
        if not was_seen(old := get(connection, rule.name)):
            raise Stale(f"Someone changed {quoted(rule.name)} after you opened it, so nothing was saved.")
        settings = {name: getattr(old, name) for name in _SETTINGS}
        if rule.name in DEFAULTS and replace(rule, **settings) != old:
            raise InvalidInput(
                f"{quoted(rule.name)} is a default rule, so its threshold and whom it covers are fixed. "
                f"Change only these, or create a rule of your own: {', '.join(_SETTINGS)}."
            )
        return _save(context, connection, old, rule)


def delete(context: Context, name: str) -> None:
    """A default rule goes back to its default settings."""
    with context.db.writing() as connection:
        old = get(connection, name)
        rule_store.delete(connection, name)
        _reconsider(connection, old, DEFAULTS.get(name))
        audit.log(context, connection, "rule.delete", name)


def _save(context: Context, connection: Connection, old: Rule | None, rule: Rule) -> list[Notice]:
    if rule.series is not None:
        series_store.get(connection, rule.series)
    if rule.group is not None:
        series_store.calendar_of(connection, rule.group)
    rule_store.save(connection, rule)
    covered = _reconsider(connection, old, rule)
    audit.log(context, connection, "rule.change" if old else "rule.create", rule.name, rule=asdict(rule))
    return list(_notices(connection, rule, covered))


def _reconsider(connection: Connection, old: Rule | None, new: Rule | None) -> list[Series]:
    """Marks the groups that either rule covers for re-evaluation. Returns the series that `new` covers."""
    everyone = series_store.find(connection).values()
    before, after = ([series for series in everyone if rule and rule.covers(series)] for rule in (old, new))
    groups.bump(connection, {series.group for series in before + after})
    if old and new and old.digest != new.digest:
        alerts.doubt_rule(connection, old.name)
    return after


def _notices(connection: Connection, rule: Rule, covered: list[Series]) -> Iterator[Notice]:
    if not covered:
        yield Notice("covers_nothing", "No series matches this rule yet. Check its series, group and label.")
    if lacking := [series.id for series in covered if rule.lacks_population(series)]:
        yield Notice(
            "no_population",
            f"It cannot apply to {len(lacking)} series, such as {quoted(lacking[0])}. "
            "It needs counts and a population. PUT /series/{id} sets one.",
        )
    trained = {model.group_id: model.recipe["horizon"] for model in registry.all_active(connection)}
    reaches = {
        series.group: trained.get(series.group, DEFAULT_HORIZONS[series.calendar.frequency])
        for series in covered
    }
    if short := [group for group, reach in reaches.items() if reach < max(rule.horizons or [0])]:
        yield Notice(
            "horizon_not_forecast",
            f"Group {quoted(short[0])} is forecast to a horizon of {reaches[short[0]]}, so the rule's later "
            "horizons are not checked. Train it with a longer `horizon`.",
        )


def with_current_skill(model: ModelRow, rules: Mapping[str, Rule]) -> ModelRow:
    """Marks the skill of each rule that has been changed or deleted since the model was scored."""
    skill = model.details["alert_skill"]
    marked = {
        name: scores | {"out_of_date": name not in rules or scores.get("rule") != rules[name].digest}
        for name, scores in skill.get("rules", {}).items()
    }
    return replace(model, details=model.details | {"alert_skill": skill and skill | {"rules": marked}})
