"""Report times. They are stored as microseconds since 1970, so that they sort and load as numbers."""

import re
from contextlib import suppress
from datetime import UTC, datetime, time, timedelta, tzinfo
from zoneinfo import ZoneInfo, available_timezones

from casecast.domain.errors import InvalidInput, quoted
from casecast.domain.periods import YEARS

MICROSECONDS_PER_DAY = 86_400_000_000

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_CLOCK_SKEW = timedelta(minutes=5)
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d(?P<time>[T ].+)?", re.ASCII)


def microseconds(moment: datetime) -> int:
    return (moment - _EPOCH) // timedelta(microseconds=1)


def moment_of(count: int) -> datetime:
    return _EPOCH + timedelta(microseconds=int(count))


def parse_moment(text: str, zone: tzinfo | None) -> tuple[datetime, bool]:
    """The moment, and whether only a date was given.

    A date alone means the end of that day. A time with no offset is taken to be in `zone`, and one in UTC is
    moved there: programs write UTC wherever they are, whereas another offset is the sender's own.
    """
    match = _MOMENT.fullmatch(text.strip())
    try:
        moment = datetime.fromisoformat(match[0] if match else "")
    except ValueError:
        moment = None
    if match is None or moment is None or moment.year not in YEARS:
        raise InvalidInput(f"{quoted(text)} is not a time. Write 2025-01-15 or 2025-01-15T09:30:00Z.")
    if match["time"] is None:
        return datetime.combine(moment, time.max, zone), True
    if moment.utcoffset() == timedelta() and zone is not None:
        return moment.astimezone(zone), False
    return moment.replace(tzinfo=moment.tzinfo or zone), False


def local_date(text: str, zone: tzinfo | None) -> str:
    """For a time, its date as `parse_moment` has it. Other text is returned as it is."""
    with suppress(InvalidInput):
        # Midnight is how programs write a plain date, whatever zone they add to it.
        if len(text) > len("2025-01-15") and parse_moment(text, None)[0].time() != time():
            return parse_moment(text, zone)[0].date().isoformat()
    return text


def quarter_hour(now: datetime) -> int:
    """While this number stays the same, so does the date in every time zone."""
    return int(now.timestamp()) // (15 * 60)


def local_time(now: datetime, zone: str | None) -> datetime:
    """`now` is in the service's zone, which stands where no other is named."""
    return now.astimezone(ZoneInfo(zone)) if zone else now


def checked_zone(name: str) -> str:
    if name not in available_timezones():
        raise ValueError("name a time zone, such as Asia/Shanghai or Europe/Berlin")
    return name


def is_future(moment: datetime, only_date: bool, now: datetime) -> bool:
    return moment.date() > now.date() if only_date else moment > now + _CLOCK_SKEW
