from datetime import timedelta

import pandas as pd
import sqlalchemy as sa

from app.domain.periods import Calendar
from app.services import batches, jobs, observation_feed, reading_feed, series, stored_data, upkeep
from app.storage import jobs as job_store
from app.storage import model_files, tables
from tests.service import dated


def rows_in(context, table):
    with context.db.reading() as connection:
        return connection.scalar(sa.select(sa.func.count()).select_from(table))


def test_a_whole_history_posted_again_and_again_is_kept_twice_and_reads_the_same(context):
    def shown():
        counts = stored_data.observations_of(context, "flu")[1][["period", "cases", "reported"]]
        return counts.to_numpy().tolist(), stored_data.readings_at(context, "flu").to_dict()

    def post(values):
        table = pd.DataFrame(dated(values)).astype({"cases": float})
        reading_feed.post(
            context, table.rename(columns={"cases": "o3"}).assign(location="flu"), Calendar("weekly")
        )
        return observation_feed.post(context, table.assign(series="flu"), None)["batch"]

    series.put(context, "flu", {"frequency": "weekly"})
    posted = [post([5, 6, revised]) for revised in (1, 2, 1, 2, 3, 4)]
    before = shown()
    upkeep.thin_repeats(context)
    assert rows_in(context, tables.observations) == 18  # today's batches stay whole
    context.shift = upkeep.REPEAT_AGE + timedelta(minutes=1)
    upkeep.thin_repeats(context)
    assert [rows_in(context, own) for own in (tables.observations, tables.readings)] == [2 + 2 + 6] * 2
    assert shown() == before
    for batch in (posted[-1], posted[-2]):
        batches.undo(context, batch)
    assert [cases for _, cases, _ in shown()[0]] == [5, 6, 2]


def test_days_that_happen_to_be_equal_are_not_taken_for_repeats(context):
    series.put(context, "flu", {"frequency": "weekly"})
    observation_feed.post(context, pd.DataFrame(dated([3.0] * 7, days=1)).assign(series="flu"), "daily")
    context.shift = 2 * upkeep.REPEAT_AGE
    upkeep.thin_repeats(context)
    assert stored_data.observations_of(context, "flu")[1]["cases"].tolist() == [21]


def test_a_file_that_a_finished_job_never_registered_is_removed_and_no_other(context):
    folder = context.settings.models_store
    series.put(context, "flu", {"frequency": "weekly"})
    with context.db.writing() as connection:
        cancelled, waiting = (
            job_store.enqueue(connection, "train", "flu", {}, context.now()).id for _ in "ab"
        )
    paths = [model_files.save(folder, "a model", job, 1)["path"] for job in (cancelled, waiting, "foreign")]
    jobs.cancel(context, cancelled)
    upkeep.prune(context)
    assert [(folder / path).exists() for path in paths] == [False, True, True]
