"""The default forecaster."""

from app.forecasting.baselines import Naive as Auto

__all__ = ["Auto"]
