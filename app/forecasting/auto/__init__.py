"""The default forecaster."""

from app.forecasting.auto.forecaster import Auto

__all__ = ["Auto"]
