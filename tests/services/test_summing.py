"""Rain adds up over time, and a model keeps the sums and means that it was fitted with. Simulated data."""

from datetime import date

import numpy as np
import pytest

from casecast.forecasting.analysis.summary import describe
from casecast.intake.files import CountOptions, ReadingOptions
from casecast.services.analyses.diagnostics import diagnosis_inputs, series_panel
from casecast.services.feeds import file_feed, variables
from casecast.services.forecasts.serving import ready_group
from casecast.services.history import earlier_history, stored_history
from casecast.storage import registry, tables
from tests.intake.files.tables import table
from tests.services.training import train_now


@pytest.fixture
def town(context):
    counts = table("date,cases", "{day},{cases}", np.random.default_rng(0).poisson(20, 30), date(2024, 1, 7))
    file_feed.post_counts(context, counts.encode(), CountOptions(series="town"), file_feed.Creation())
    weather = table("date,rain,temp", "{day},{cases},{cases}", [2] * 210, date(2024, 1, 7), 1)
    file_feed.post_readings(context, weather.encode(), ReadingOptions(location="town"))
    return context


def last_week(panel):
    return {name: reading.values[0, panel.length - 1] for name, reading in panel.readings.items()}


def weeks(context):
    """What a training would read now, and what the active model is given to forecast from."""
    with context.db.reading() as connection:
        served = ready_group(context, connection, "town").forecasts.panel
        return last_week(stored_history.load(connection, "town").panel), last_week(served)


def test_a_model_keeps_its_sums_until_another_is_trained(town):
    train_now(town, "town", "naive")
    variables.put(town, "rain", "mean")
    variables.put(town, "temp", "sum")
    assert weeks(town) == ({"rain": 2, "temp": 14}, {"rain": 14, "temp": 2})
    train_now(town, "town", "naive")
    assert weeks(town) == ({"rain": 2, "temp": 14},) * 2


def test_a_model_is_diagnosed_on_the_sums_that_it_was_fitted_with(town):
    train_now(town, "town", "naive")
    variables.put(town, "rain", "mean")
    with town.db.reading() as connection:
        model = registry.active(connection, "town")
    assert last_week(diagnosis_inputs(town, model.id, None, None)[1]) == {"rain": 14, "temp": 2}


def test_a_model_from_before_sums_is_served_and_refitted_with_means(town):
    variables.put(town, "rain", "mean")
    train_now(town, "town", "naive")
    with town.db.writing() as connection:
        details = registry.active(connection, "town").details
        del details["summed"]
        connection.execute(tables.models.update().values(details=details))
    variables.put(town, "rain", None)
    assert weeks(town) == ({"rain": 14, "temp": 2}, {"rain": 2, "temp": 2})
    with town.db.reading() as connection:
        old = registry.active(connection, "town")
        panel = earlier_history.load(connection, "town", old.last_batch, town.now().tzinfo, old.summed)
    assert last_week(panel) == {"rain": 2, "temp": 2}


def test_wind_directions_are_combined_round_the_compass(town):
    days = table("date,wind_dir", "{day},{cases}", [350, 10, 340, 20, 330, 30, 360] * 30, date(2024, 1, 7), 1)
    months = "date,wind_deg\n" + "".join(f"2024-0{month},{(350, 10)[month % 2]}\n" for month in range(1, 9))
    for text in (days, months):
        file_feed.post_readings(town, text.encode(), ReadingOptions(location="town"))
    panel = series_panel(town, "town")
    assert set(panel.readings["wind_dir"].through(30)[0]) == {0}
    spread = panel.readings["wind_deg"].through(30)[0]
    mean = next(reading.mean for reading in describe(panel).readings if reading.name == "wind_deg")
    assert (np.abs((np.r_[spread, mean] + 180) % 360 - 180) < 15).all()
