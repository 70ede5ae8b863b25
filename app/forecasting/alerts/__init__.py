"""The chance that cases pass a threshold, from the forecast and from two classifiers."""

from app.forecasting.alerts.model import AlertModel, Assessment

__all__ = ["AlertModel", "Assessment"]
