"""Background work, with results delivered on the window's thread."""

import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from mpviewer.errors import CancelledError
from mpviewer.gui.state.messages import Messages
from mpviewer.runtime import release_freed_memory

REPORT_INTERVAL_S = 0.2  # each report is painted, which takes a core from the work
LONGEST_WAIT_FOR_PAINT_S = 0.1
LONG_JOB_S = 1.0  # such work has used much memory


class Job:
    """What running work sees: a way to report progress, and to notice that it is no longer wanted."""

    def __init__(self, deliver: Callable[["Job", Callable[[], object]], None]) -> None:
        self.cancelled = threading.Event()
        self._deliver = deliver
        self._next_report_at = 0.0

    def check(self) -> None:
        """Raises CancelledError if the job has been cancelled."""
        if self.cancelled.is_set():
            raise CancelledError

    def due(self) -> bool:
        """Whether to `report` now: at first, and then a while after the last report was shown, so none pile up."""
        self.check()
        if time.monotonic() < self._next_report_at:
            return False
        self._next_report_at = math.inf
        return True

    def report(self, call: Callable[[], object]) -> None:
        """Runs `call` on the window's thread, unless the job has been cancelled by then."""
        self._deliver(self, call)

    def receive(self, call: Callable[[], object]) -> None:
        """On the window's thread: runs what was reported."""
        if not self.cancelled.is_set():
            call()
        if self._next_report_at == math.inf:  # other news, such as of a loaded model, holds no progress back
            self._next_report_at = time.monotonic() + REPORT_INTERVAL_S


class JobQueue(QObject):
    """One thread. New work cancels the work before it, unless the queue `keeps_all`."""

    failed = Signal(object)
    busy_changed = Signal()
    _delivered = Signal(object, object)

    def __init__(self, parent: QObject, name: str, keeps_all: bool) -> None:
        super().__init__(parent)
        self._pool = ThreadPoolExecutor(1, f"mpviewer-{name}")
        self._keeps_all = keeps_all
        self.pending: list[Job] = []
        self._closed = False
        self._delivered.connect(self._receive, Qt.ConnectionType.QueuedConnection)

    @property
    def busy(self) -> bool:
        """Whether any result is still to come."""
        return bool(self.pending)

    def start(self, work: Callable[[Job], Any], done: Callable[[Any], object] = lambda result: None) -> Job | None:
        """Runs `work` in the background, and then `done` with its result. Returns None once the queue is closed."""
        if self._closed:
            return None
        if not self._keeps_all:
            self._drop()
        job = Job(self._delivered.emit)
        self.pending.append(job)
        painted = threading.Event()
        QTimer.singleShot(0, self, painted.set)

        def run() -> Any:
            painted.wait(LONGEST_WAIT_FOR_PAINT_S)  # beside a busy thread, answering a click takes twice as long
            job.check()
            start = time.monotonic()
            try:
                return work(job)
            finally:
                if time.monotonic() - start > LONG_JOB_S:
                    release_freed_memory()

        self._pool.submit(run).add_done_callback(lambda future: job.report(lambda: self._finish(job, future, done)))
        self.busy_changed.emit()
        return job

    def _receive(self, job: Job, call: Callable[[], object]) -> None:
        job.receive(call)

    def _finish(self, job: Job, future: Future[Any], done: Callable[[Any], object]) -> None:
        self.pending.remove(job)
        if error := future.exception():
            self.failed.emit(error)
        else:
            done(future.result())
        self.busy_changed.emit()

    def _drop(self) -> None:
        while self.pending:
            self.pending.pop().cancelled.set()

    def cancel(self) -> None:
        """No result is delivered for the work in hand."""
        self._drop()
        self.busy_changed.emit()

    def close(self) -> None:
        """Waits for the thread. Queued work is finished first, so that no export is lost."""
        self._closed = True
        if not self._keeps_all:
            self._drop()
        self._pool.shutdown()


class Jobs(QObject):
    """Every background thread. The four that the status bar tells of are named here, and `queue` makes others."""

    busy_changed = Signal()  # of one of those four
    progressed = Signal(str, float)  # what `working` is doing, and the share of it that is done
    cancelled = Signal()

    def __init__(self, messages: Messages) -> None:
        super().__init__(messages)
        self._messages = messages
        self._queues: list[JobQueue] = []
        self.opening = self.queue("open")
        self.classifying = self.queue("classify")
        self.exporting = self.queue("export", keeps_all=True)
        self.working = self.queue("work")  # long jobs that the user can cancel, such as training
        for queue in self._queues:
            queue.busy_changed.connect(self.busy_changed)

    def queue(self, name: str, keeps_all: bool = False) -> JobQueue:
        """A new background thread, whose errors the user is shown."""
        queue = JobQueue(self, name, keeps_all)
        queue.failed.connect(self._messages.fail)
        self._queues.append(queue)
        return queue

    @property
    def busy(self) -> bool:
        """Whether any thread at all has work."""
        return any(queue.busy for queue in self._queues)

    @property
    def cancellable(self) -> bool:
        """Whether `cancel` would stop anything."""
        return self.opening.busy or self.classifying.busy or self.working.busy

    def report(self, job: Job, doing: str, share: float) -> None:
        """For a job in `working` to call as it goes. It raises once the job is cancelled."""
        if job.due():
            job.report(partial(self.progressed.emit, doing, share))

    def cancel(self) -> None:
        """Stops opening, classifying and the long job. An export is never cut short."""
        for queue in (self.opening, self.classifying, self.working):
            queue.cancel()
        self.cancelled.emit()

    def close(self) -> None:
        """Waits for every thread."""
        for queue in reversed(self._queues):
            queue.close()
