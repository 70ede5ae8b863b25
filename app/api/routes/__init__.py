"""Thin endpoints. Their docstrings are the API reference."""

from app.api.routes import (
    alert_rules,
    alerts,
    analyses,
    backtests,
    cases,
    feeds,
    forecasts,
    history,
    keys,
    models,
    operations,
    series,
    track_record,
    training,
    webhooks,
)

ROUTERS = [
    forecasts.router,
    series.router,
    feeds.router,
    cases.router,
    history.router,
    training.router,
    models.router,
    track_record.router,
    backtests.router,
    analyses.router,
    alerts.router,
    alert_rules.router,
    webhooks.router,
    keys.router,
    operations.router,
    operations.open_router,
]
