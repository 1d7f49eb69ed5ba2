"""The training loop."""

import math
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import torch
from torch import Tensor, nn
from torch.nn import functional

from mpviewer.model.devices import has_fast_bfloat16
from mpviewer.model.network import SpectralTransformer
from mpviewer.training.simulator import Batch, Simulator

BATCH = 512
DRAWN_AT_ONCE = 4 * BATCH
ExtraLoss = Callable[[Tensor, Tensor, float], Tensor]  # of a batch's features and labels, and progress from 0 to 1


def batches(simulator: Simulator) -> Iterator[Batch]:
    """Fresh batches without end. One core simulates while the other learns."""
    with ThreadPoolExecutor(1, initializer=torch.set_num_threads, initargs=(1,)) as pool:
        ahead = pool.submit(simulator.batch, DRAWN_AT_ONCE)
        while True:
            drawn, ahead = ahead.result(), pool.submit(simulator.batch, DRAWN_AT_ONCE)
            yield from map(Batch, *(part.split(BATCH) for part in drawn))


def fit(
    network: SpectralTransformer,
    source: Iterator[Batch],
    steps: int,
    rate: float,
    extra: ExtraLoss | None = None,
    report: Callable[[float], object] = lambda share: None,
) -> None:
    """Cross-entropy, plus an `extra` loss if given. The rate warms up, then falls to zero.

    `report` gets the share of the steps that is done, and may raise an exception to cancel.
    """
    matrices = [weight for weight in network.parameters() if weight.ndim == 2 and weight is not network.head.weight]
    others = [weight for weight in network.parameters() if weight.ndim != 2 or weight is network.head.weight]
    others += extra.parameters() if isinstance(extra, nn.Module) else []
    optimisers = [
        torch.optim.Muon(matrices, rate, weight_decay=0.05, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, rate, betas=(0.9, 0.98), weight_decay=0, fused=True),
    ]

    def pace(step: int) -> float:
        return min(1, (step + 1) / (0.03 * steps)) * (1 + math.cos(math.pi * step / steps)) / 2

    schedules = [torch.optim.lr_scheduler.LambdaLR(optimiser, pace) for optimiser in optimisers]
    reduced = has_fast_bfloat16(torch.device("cpu"))
    for step, batch in enumerate(islice(source, steps)):
        with torch.autocast("cpu", torch.bfloat16, enabled=reduced):
            features = network.features(batch.spectra, batch.measured).float()
        loss = functional.cross_entropy(network.head(features), batch.label, label_smoothing=0.01)
        if extra:
            loss = loss + extra(features, batch.label, step / steps)
        for optimiser in optimisers:
            optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
        for optimiser, schedule in zip(optimisers, schedules, strict=True):
            optimiser.step()
            schedule.step()
        report((step + 1) / steps)
