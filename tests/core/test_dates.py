import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from debatewatch.core.dates import last_day, parse_day, parse_period, publication_period
from debatewatch.core.errors import DebatewatchError


@pytest.mark.parametrize(
    "text", ["2016-09-26", "Sep 26, 2016", "26/9/2016", "9/26/16", "26 September 2016", "2016/9/26"]
)
def test_spellings_of_a_day(text):
    assert parse_day(text) == datetime.date(2016, 9, 26)


def test_a_two_digit_year_is_in_the_past():
    assert parse_day("9/26/60") == datetime.date(1960, 9, 26)


@pytest.mark.parametrize(
    ("text", "cause"),
    [("3/10/2000", "ambiguous"), ("2016", "no day"), ("Sep 26", "not a date"), ("x", "not a date")],
)
def test_refusals_name_the_cause(text, cause):
    with pytest.raises(DebatewatchError, match=cause):
        parse_day(text)


@pytest.mark.parametrize(
    ("text", "day"),
    [("2016", "2016-12-31"), ("February 2016", "2016-02-29"), ("1788", "1788-12-31")],
)
def test_a_period_counts_as_its_last_day(text, day):
    assert str(last_day(parse_period(text))) == day


@given(st.dates(datetime.date(1700, 1, 1), datetime.date(2100, 1, 1)))
def test_any_day_reads_back(day):
    assert parse_day(day.isoformat()) == parse_day(day.strftime("%B %d, %Y")) == day


@pytest.mark.parametrize(
    ("text", "day"),
    [
        ("2024-09-09T23:30:00-07:00", "2024-09-10"),
        ("2024-09-09T00:00:00Z", "2024-09-09"),
        ("2024-09-09T10:00:00Z", "2024-09-10"),
        ("2024-09-09 23:30", "2024-09-09"),
        ("Sep 9, 2024 9:00 pm EDT", "2024-09-10"),
        ("Mon Sep 09 2024 08:00:00 GMT-0700", "2024-09-10"),
    ],
)
def test_a_document_s_time_counts_as_its_latest_day_and_a_debate_s_as_written(text, day):
    assert (publication_period(text), parse_period(text)) == (day, "2024-09-09")


ZONES = st.integers(-12, 14).map(lambda hours: datetime.timezone(datetime.timedelta(hours=hours)))


@given(
    st.datetimes(datetime.datetime(1900, 1, 1), datetime.datetime(2100, 1, 1), timezones=ZONES),
    ZONES,
)
def test_a_moment_is_never_dated_before_its_day_in_any_zone(moment, elsewhere):
    assert last_day(publication_period(moment.isoformat())) >= moment.astimezone(elsewhere).date()
