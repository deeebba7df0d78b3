import signal

import pytest
from numba.core import event

from taems.clock import Clock


@pytest.fixture
def now(monkeypatch):
    time = [0.0]
    monkeypatch.setattr("taems.clock.time", type("Time", (), {"monotonic": lambda: time[0]}))
    return time


def test_compiling_does_not_count(now):
    clock = Clock(5)
    with clock.not_counting_compilation():
        now[0] += 1
        part = clock.part(0.5)
        with event.trigger_event("numba:compiler_lock"), event.trigger_event("numba:compiler_lock"):
            now[0] += 100
        now[0] += 1
    assert (clock.seconds, clock.expired, part.expired) == (2, False, False)
    now[0] += 1
    assert (clock.expired, part.expired) == (False, True)
    now[0] += 2
    assert (clock.expired, clock.reason) == (True, "time_limit")


def test_the_first_ctrl_c_expires_the_clock_and_the_second_interrupts():
    clock = Clock(1e9)
    with clock.catching_ctrl_c():
        signal.raise_signal(signal.SIGINT)
        assert (clock.expired, clock.part(0.5).expired, clock.reason) == (True, True, "interrupted")
        with pytest.raises(KeyboardInterrupt):
            signal.raise_signal(signal.SIGINT)
