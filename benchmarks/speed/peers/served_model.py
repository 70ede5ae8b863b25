"""What both model servers run: our fitted model, on data already in memory."""

import os
import pickle
from pathlib import Path

from app.domain.alert_rules import DEFAULT_RULES

MODEL, PANEL = pickle.loads(Path(os.environ["MODEL_PICKLE"]).read_bytes())


def forecast(horizon):
    return MODEL.outlook(PANEL, horizon, DEFAULT_RULES).quantiles[0].tolist()
