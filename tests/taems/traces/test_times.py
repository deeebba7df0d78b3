from datetime import UTC, datetime, timedelta

import polars as pl
import pytest

from taems.errors import TaemsError
from taems.traces.reading import read_traces
from tests.support.logs import read_text

NIGHT = datetime(2024, 1, 31, 23, 58, tzinfo=UTC)


def times(tmp_path, *stamps, **options):
    """Read one episode whose methods start and finish at these times."""
    pairs = enumerate(zip(stamps[::2], stamps[1::2], strict=True))
    rows = "".join(f'1,m{n},"{start}","{finish}",1,1\n' for n, (start, finish) in pairs)
    header = "episode,method,start,finish,quality,episode_quality\n"
    traces = read_text(tmp_path, header + rows, **options)
    return [t for pair in zip(traces.start[:, 0], traces.finish[:, 0], strict=True) for t in pair]


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%d %H:%M:%S",
        "%Y-%m-%dT%H:%M:%S.%fZ",
        "%Y-%m-%dT%H:%M:%S+02:00",
        "%Y-%m-%d %H:%M:%S +0200",
        "%Y-%m-%d %H:%M:%S UTC",
        "%Y/%m/%d %H:%M",
        "%d/%m/%Y %H:%M",
        "%d.%m.%y %H:%M:%S",
        "%m/%d/%y %H:%M",
        "%m/%d/%Y %I:%M:%S %p",
        "%d %b %Y %H:%M",
        "%B %d, %Y %I:%M %p",
    ],
)
def test_timestamps_become_seconds_since_the_first_start(tmp_path, form):
    stamps = [(NIGHT + timedelta(minutes=minutes)).strftime(form) for minutes in (3, 4, 0, 2)]
    assert times(tmp_path, *stamps) == [180, 240, 0, 120]


@pytest.mark.parametrize(
    ("stamps", "seconds"),
    [
        (("2024-01-31 10:00:00.1", "2024-01-31 10:00:00.300001"), 0.200001),
        (("2024-03-31T01:59:00+01:00", "2024-03-31T03:01:00+02:00"), 120),
        (("2024-01-31 23:59:30", "2024-02-01"), 30),
        (("9:59:30", "10:01"), 90),
        (("01/02/2024 10:00", "01/02/2024 10:01"), 60),  # either order gives this
    ],
)
def test_durations(tmp_path, stamps, seconds):
    assert times(tmp_path, *stamps) == [0, seconds]


def test_the_order_of_day_and_month_is_not_guessed(tmp_path):
    stamps = "01/02/2024 10:00", "01/03/2024 10:00"
    with pytest.raises(TaemsError, match=r"line 2: dates such as '01/02/2024 10:00'.*--dates"):
        times(tmp_path, *stamps)
    assert times(tmp_path, *stamps, dates="month-first") == [0, 86400]
    assert times(tmp_path, *stamps, dates="day-first") == [0, 29 * 86400]


def test_serial_dates_are_not_taken_for_plain_numbers(tmp_path):
    stamps = 45354.4305555556, 45355, 45354.3854166667, 45354.3854282407  # 10:20, 24:00, 9:15
    with pytest.raises(TaemsError, match=r"line 2: times such as 45354.43.*--dates serial"):
        times(tmp_path, *stamps)
    assert times(tmp_path, *stamps, dates="serial") == [3900, 53100, 0, 1]
    assert times(tmp_path, *stamps, dates="numbers") == list(stamps)
    assert times(tmp_path, 0.5, 45354.5) == [0.5, 45354.5]
    assert times(tmp_path, 40000, 40060) == [40000, 40060]


def test_each_episode_has_its_own_origin_and_a_bad_time_costs_no_row():
    stamps = [NIGHT + timedelta(seconds=seconds) for seconds in (5, 1000, 0)]
    log = {"episode": [1, 2, 1], "method": list("aab"), "quality": [1] * 3, "start": stamps}
    frame = pl.DataFrame(
        {**log, "episode_quality": [1] * 3, "finish": [*map(str, stamps[:2]), "?"]}
    )
    traces = read_traces(frame)
    assert traces.start[0].tolist() == [5, 0]
    assert str(traces.finish[1, 0]) == "nan"
    assert "1 finish time, such as '?' on row 2" in traces.notes[0]


@pytest.mark.parametrize(
    ("stamps", "message"),
    [
        ((5, 3), "line 2: the finish, 3.*before the start, 5"),
        (("early", "late"), "cannot read 'early' as a start time.*--column start="),
        (("2024-01-31 10:00", 5), "finish is a number, but start is a timestamp"),
        (("2024-01-31 10:00", "2024-01-31 11:00Z"), "no zone"),
        (("23:58", "23:59", "00:01", "00:02"), "past midnight"),
    ],
)
def test_bad_times(tmp_path, stamps, message):
    with pytest.raises(TaemsError, match=message):
        times(tmp_path, *stamps)
