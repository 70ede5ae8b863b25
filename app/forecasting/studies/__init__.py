"""The methods of the five studies."""

from app.forecasting.forecaster import Forecaster

STUDY_FORECASTERS: tuple[type[Forecaster], ...] = ()
