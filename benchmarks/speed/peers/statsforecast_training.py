"""Prints statsforecast's seconds for three folds of eight origins and a final fit, on one core."""

import sys
import time
import warnings

import numpy as np
import pandas as pd
from statsforecast import StatsForecast
from statsforecast.models import MSTL, AutoARIMA, AutoETS, AutoTheta

warnings.simplefilter("ignore")
path, frequency = sys.argv[1:]
table = pd.read_csv(path, parse_dates=["date"])
table = pd.DataFrame({"unique_id": table.series, "ds": table.date, "y": np.log1p(table.cases)})
if frequency == "weekly":  # its documentation advises MSTL for long seasons
    trends = {"arima": AutoARIMA(), "ets": AutoETS(model="ZZN"), "theta": AutoTheta()}
    models = [MSTL(52, trend_forecaster=trend, alias=name) for name, trend in trends.items()]
    step, horizon, stride = "W-SUN", 4, 4
else:
    models = [kind(season_length=12) for kind in (AutoARIMA, AutoETS, AutoTheta)]
    step, horizon, stride = "MS", 12, 1
forecaster = StatsForecast(models, step, n_jobs=1)
started = time.perf_counter()
forecaster.cross_validation(df=table, h=horizon, n_windows=24, step_size=stride, refit=8, level=[50, 95])
forecaster.fit(table)
print(time.perf_counter() - started)
