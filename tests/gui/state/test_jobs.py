import time

from mpviewer.gui.state.jobs import REPORT_INTERVAL_S, Job


def test_progress_is_not_reported_again_until_the_window_has_shown_it(monkeypatch):
    job = Job(lambda job, call: None)
    assert job.due()
    now = time.monotonic() + 60
    monkeypatch.setattr(time, "monotonic", lambda: now)
    assert not job.due()
    job.receive(lambda: None)
    assert not job.due()
    now += REPORT_INTERVAL_S
    assert job.due()


def test_other_news_does_not_hold_back_the_first_progress():
    job = Job(lambda job, call: job.receive(call))
    job.report(lambda: None)
    assert job.due()
