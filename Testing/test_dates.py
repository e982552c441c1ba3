from datetime import date, datetime, time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from petquant.dates import parse_date, parse_injection_time
from petquant.errors import InputError

SPELLINGS = ["%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d %b %Y", "%d-%b-%y", "%B %d, %Y"]
DOUBTFUL = ["%d/%m/%Y", "%m/%d/%Y", "%m/%d/%y", "%d/%m/%y", "%y/%m/%d", "%d-%m-%Y"]
DAYS = st.dates(date(1990, 1, 1), date(2060, 1, 1))


@given(DAYS, st.sampled_from(SPELLINGS))
def test_a_clear_spelling_gives_its_day(day, pattern):
    assert parse_date(day.strftime(pattern)) == day


@given(DAYS, st.sampled_from(DOUBTFUL))
def test_a_doubtful_spelling_is_read_rightly_or_named_in_the_refusal(day, pattern):
    try:
        answer = str(parse_date(day.strftime(pattern)))
    except InputError as error:
        answer = str(error).partition("could be")[2]
    assert str(day) in answer


def test_only_a_real_doubt_is_refused():
    assert parse_date("13/02/2025") == parse_date("2/13/2025") == date(2025, 2, 13)
    with pytest.raises(InputError, match="could be 2025-03-04 or 2025-04-03"):
        parse_date("03/04/2025")
    with pytest.raises(InputError, match="Write it as"):
        parse_date("45701")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("9:05", time(9, 5)),
        ("1:05:20 PM", time(13, 5, 20)),
        ("12:10 am", time(0, 10)),
        ("2025-01-31T10:35", datetime(2025, 1, 31, 10, 35)),
        ("1/31/2025 2:35 PM", datetime(2025, 1, 31, 14, 35)),
    ],
)
def test_injection_times(text, expected):
    assert parse_injection_time(text) == expected


@pytest.mark.parametrize("text", ["1035", "25:00", "13:05 PM", "10:35+01:00", "03/04/2025 10:35"])
def test_unclear_injection_times(text):
    with pytest.raises(InputError, match="Cannot read"):
        parse_injection_time(text)
