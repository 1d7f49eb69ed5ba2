"""Runs chunks on single-threaded workers, which stay fast when the window or another program takes a core."""

import os
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from typing import TypeVar

import numpy as np
import torch
from threadpoolctl import ThreadpoolController

Chunk = TypeVar("Chunk")
Result = TypeVar("Result")
MOST_WORKERS = 8  # beyond this, they mostly wait for the interpreter


def worker_count() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, MOST_WORKERS)


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def single_threaded_numpy() -> AbstractContextManager[object]:
    """The matrices here are small, and BLAS threads that spin after each product would take cores from the workers."""
    return _thread_pools().limit(limits=1, user_api="blas")


@contextmanager
def single_threaded() -> Iterator[None]:
    """For torch too, on this thread. Its own threads wait for each other, and crawl when a core is taken."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with single_threaded_numpy():
            yield
    finally:
        torch.set_num_threads(threads)


def in_parallel(work: Callable[[Chunk], Result], chunks: Sequence[Chunk]) -> Generator[Result, None, None]:
    """Results in order. Closing the generator, or an error, drops the chunks that have not started."""
    # Once glibc has freed a block this large, it keeps smaller ones for reuse. Otherwise it hands each chunk's
    # activations back to the system, and faulting them in again takes a fifth of the time.
    np.empty(30 * 2**20, np.uint8)
    pool = ThreadPoolExecutor(worker_count(), "mpviewer-worker", torch.set_num_threads, (1,))
    with single_threaded():
        try:
            yield from pool.map(work, chunks)
        finally:
            pool.shutdown(cancel_futures=True)
