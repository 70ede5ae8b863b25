"""Populations that come in a file of counts belong to its batch. All figures are invented."""

from itertools import permutations

from casecast.intake.files import CountOptions
from casecast.services.feeds import batches, file_feed, series
from casecast.storage import series as series_store
from tests.intake.files.tables import table
from tests.service import only_on


def post(context, people, **arguments):
    rows = f"town,{{day}},{{cases}},{people}\ncity,{{day}},{{cases}},{10 * people}"
    text = table("series,date,cases,population", rows, [4, 5, 6])
    options = CountOptions(population_column="population")
    return file_feed.post_counts(context, text.encode(), options, file_feed.Creation(), **arguments)["batch"]


def population(context, name="town"):
    with context.db.reading() as connection:
        return series_store.get(connection, name)[1].population


def test_batches_undone_in_any_order_leave_the_newest_population_that_still_stands(context):
    series.put(context, "town", {"frequency": "weekly", "population": 1000})
    series.put(context, "city", {"frequency": "weekly"})
    for order in permutations((2000, 3000, 4000)):
        standing = {people: post(context, people) for people in sorted(order)}
        for people in order:
            batches.undo(context, standing.pop(people))
            assert population(context) == max(standing, default=1000)
            assert population(context, "city") == (10 * max(standing) if standing else None)


@only_on("sqlite")
def test_neither_an_undo_nor_a_retry_changes_a_population_that_was_set_by_hand_since(context):
    batch = post(context, 2000, idempotency_key="monday")
    series.put(context, "town", {"population": 2500})
    post(context, 2000, idempotency_key="monday")
    batches.undo(context, batch)
    assert population(context) == 2500


@only_on("sqlite")
def test_a_new_population_is_no_edit_so_undo_still_removes_the_series(context):
    posted = post(context, 2000), post(context, 3000)
    assert [batches.undo(context, batch)["removed_series"] for batch in posted] == [[], ["city", "town"]]
