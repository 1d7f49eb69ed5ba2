"""What the reproductions of the three papers share. Each runs on one thread, so that its figures repeat."""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from joblib import Memory
from threadpoolctl import threadpool_limits


def start(parser: argparse.ArgumentParser) -> tuple[argparse.Namespace, Memory]:
    parser.add_argument("--cache", type=Path, help="a folder that keeps finished runs; empty it when the code changes")
    args = parser.parse_args()
    torch.set_num_threads(1)
    threadpool_limits(1)
    return args, Memory(args.cache, verbose=0)


def spread(shares: Sequence[float]) -> str:
    """Per cent: the median, then the worst and the best."""
    return "{:.1f} ({:.1f}–{:.1f})".format(*100 * np.quantile(shares, [0.5, 0, 1]))
