"""The progress counter appears only in a slow run, in one output, and is cleared at the end."""

import sys
from types import SimpleNamespace

import pytest

import hatmatrix as hm
from hatmatrix.simulation import progress


@pytest.fixture
def run_at_times(monkeypatch):
    """Reports 1,000 more replications at each of these times, in seconds from the start."""

    def run(*times):
        clock = SimpleNamespace(monotonic=lambda: 100)
        monkeypatch.setattr(progress, "time", clock)
        with progress.track_progress(9000) as report_progress:
            for step, now in enumerate(times, 1):
                clock.monotonic = lambda now=now: 100 + now
                report_progress(1000 * step)

    return run


@pytest.fixture
def published(monkeypatch):
    calls = []
    publisher = SimpleNamespace(publish=lambda content, **options: calls.append((content, options)))
    monkeypatch.setattr(
        progress, "get_ipython_shell", lambda: SimpleNamespace(display_pub=publisher)
    )
    return calls


def test_notebook_output_is_updated_four_times_a_second(run_at_times, published):
    run_at_times(0.1, 1.9)
    assert not published
    run_at_times(1.9, 2, 2.2, 2.25)
    transient = published[0][1]["transient"]
    assert published == [
        ({}, {"transient": transient}),
        ({"text/plain": "Simulating: 2,000 of 9,000"}, {"transient": transient, "update": True}),
        ({"text/plain": "Simulating: 4,000 of 9,000"}, {"transient": transient, "update": True}),
        ({}, {"transient": transient, "update": True}),
    ]
    run_at_times(3)
    assert published[-1][1]["transient"]["display_id"] != transient["display_id"]


def test_progress_is_written_to_stderr_only_if_it_is_a_tty(run_at_times, capsys, monkeypatch):
    monkeypatch.setattr(progress, "get_ipython_shell", lambda: None)
    run_at_times(3)
    assert capsys.readouterr() == ("", "")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    run_at_times(3)
    assert capsys.readouterr() == ("", f"\r{'Simulating: 1,000 of 9,000':60}\r\r{'':60}\r")


def test_simulate_reports_progress(published, monkeypatch):
    monkeypatch.setattr(progress, "INITIAL_DELAY_SECONDS", 0)
    hm.simulate([1, 1, 1], 0, 1, reps=100)
    assert published[1][0] == {"text/plain": "Simulating: 100 of 100"}
