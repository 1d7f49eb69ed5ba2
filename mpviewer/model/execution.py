"""How the CPU is used: its precision, and single-threaded workers that stay fast on a busy machine."""

import os
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from typing import TypeVar

import torch
from threadpoolctl import ThreadpoolController

from mpviewer.runtime import keep_freed_memory

Chunk = TypeVar("Chunk")
Result = TypeVar("Result")
MAX_WORKERS = 8  # beyond this, they mostly wait for the interpreter


def has_fast_bfloat16(device: torch.device) -> bool:
    """True on a CPU with bfloat16 instructions that torch may use. Emulated, it is slower than float32."""
    in_use = torch.backends.cpu.get_cpu_capability() == "AVX512"
    return device.type == "cpu" and in_use and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def worker_count() -> int:
    """The number of worker threads: one for each core that this process may use, up to MAX_WORKERS."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, MAX_WORKERS)


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def single_threaded_numpy() -> AbstractContextManager[object]:
    """A context in which BLAS has one thread.

    The matrices here are small, and threads that spin after each product would take cores from the workers.
    """
    return _thread_pools().limit(limits=1, user_api="blas")


@contextmanager
def single_threaded() -> Iterator[None]:
    """A context in which BLAS, and torch on this thread, have one thread.

    torch's threads wait for each other, and crawl when a core is taken.
    """
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with single_threaded_numpy():
            yield
    finally:
        torch.set_num_threads(threads)


def in_tasks(chunks: list[Chunk], most: int) -> list[list[Chunk]]:
    """The chunks in order, up to `most` to a task. The last tasks are smaller, so that the workers finish together."""
    workers = worker_count()
    tasks = []
    done = 0
    while done < len(chunks):
        count = min(most, max(1, (len(chunks) - done) // (2 * workers)))
        tasks.append(chunks[done : done + count])
        done += count
    return tasks


def in_parallel(work: Callable[[Chunk], Result], chunks: Sequence[Chunk]) -> Generator[Result, None, None]:
    """Yields `work` of each chunk, in order, from a pool of single-threaded workers.

    Closing the generator, or an error, drops the chunks that have not started.
    """
    keep_freed_memory()
    pool = ThreadPoolExecutor(worker_count(), "mpviewer-worker", torch.set_num_threads, (1,))
    with single_threaded():
        try:
            yield from pool.map(work, chunks)
        finally:
            pool.shutdown(cancel_futures=True)
