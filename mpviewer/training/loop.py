"""The training loop."""

import copy
import math
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from itertools import islice

import torch
from torch import Tensor, nn, optim
from torch.nn import functional

from mpviewer.model.execution import has_fast_bfloat16
from mpviewer.model.network import SpectralTransformer
from mpviewer.model.processor import CPU, DisagreementError, Processor
from mpviewer.simulation.simulator import Batch

BATCH_SIZE = 512
DRAWN_AT_ONCE = 4 * BATCH_SIZE
ECHO_DELAY = 64  # batches
WARM_UP_SHARE = 0.03  # of the steps
LABEL_SMOOTHING = 0.01
MAX_GRADIENT_NORM = 1.0
Progress = Callable[[float], object]  # of the share that is done; raise an exception in it to cancel
ExtraLoss = Callable[[Tensor, Tensor, float], Tensor]  # of a batch's features and labels, and progress from 0 to 1


def batches(draw: Callable[[int], Batch], size: int = BATCH_SIZE) -> Iterator[Batch]:
    """Yields batches of `size` fresh spectra from `draw`, without end. One core simulates while the other learns."""
    with ThreadPoolExecutor(1, initializer=torch.set_num_threads, initargs=(1,)) as pool:
        next_draw = pool.submit(draw, DRAWN_AT_ONCE)
        while True:
            drawn = next_draw.result()
            next_draw = pool.submit(draw, DRAWN_AT_ONCE)
            yield from map(Batch, *(part.split(size) for part in drawn))


def echoed(source: Iterator[Batch]) -> Iterator[Batch]:
    """Yields each batch twice, some time apart (data echoing): simulating a batch costs more than learning from it."""
    waiting: deque[Batch] = deque()
    for batch in source:
        yield batch
        waiting.append(batch)
        if len(waiting) > ECHO_DELAY:
            yield waiting.popleft()


def features_of(network: SpectralTransformer, spectra: Tensor, measured: Tensor) -> Tensor:
    """The network's features (n, features), on the CPU like its input, wherever `fit` has put its encoder."""
    device = network.position.device
    return network.features(spectra.to(device), measured.to(device)).cpu()


def autocast_features(network: SpectralTransformer, spectra: Tensor, measured: Tensor) -> Tensor:
    """`features_of` the network as float32, worked out in bfloat16 where the CPU is faster for it."""
    with torch.autocast("cpu", torch.bfloat16, enabled=has_fast_bfloat16(network.position.device)):
        return features_of(network, spectra, measured).float()


class _Trainer:
    """The optimisers and their schedules. The encoder learns on the device; the head and the losses stay on the CPU."""

    def __init__(
        self,
        network: SpectralTransformer,
        steps: int,
        rate: float,
        extra: ExtraLoss | None,
        muon: bool,
        device: torch.device,
    ) -> None:
        self._network = network.to(device)
        network.head.cpu()
        self._steps = steps
        self._extra = extra

        def uses_muon(weight: Tensor) -> bool:
            return muon and weight.ndim == 2 and weight is not network.head.weight

        others = [weight for weight in network.parameters() if not uses_muon(weight)]
        if isinstance(extra, nn.Module):
            others += extra.parameters()
        self._optimisers: list[optim.Optimizer] = [
            optim.AdamW(others, rate, betas=(0.9, 0.98), weight_decay=0, fused=True)
        ]
        if matrices := list(filter(uses_muon, network.parameters())):
            self._optimisers.append(optim.Muon(matrices, rate, weight_decay=0.1, adjust_lr_fn="match_rms_adamw"))
        self._schedules = [optim.lr_scheduler.LambdaLR(each, self._rate_factor) for each in self._optimisers]

    def _rate_factor(self, step: int) -> float:
        warm_up = min(1, (step + 1) / (WARM_UP_SHARE * self._steps))
        return warm_up * (1 + math.cos(math.pi * step / self._steps)) / 2

    def learn(self, step: int, batch: Batch) -> None:
        network = self._network
        features = autocast_features(network, batch.spectra, batch.measured)
        soft = batch.label.ndim == 2  # probabilities in place of class numbers
        smoothing = 0 if soft else LABEL_SMOOTHING
        loss = functional.cross_entropy(network.head(features), batch.label, label_smoothing=smoothing)
        if self._extra:
            loss = loss + self._extra(features, batch.label.argmax(1) if soft else batch.label, step / self._steps)
        for optimiser in self._optimisers:
            optimiser.zero_grad()
        loss.backward()
        on_cpu = network.position.device == CPU
        nn.utils.clip_grad_norm_(network.parameters(), MAX_GRADIENT_NORM, foreach=on_cpu or None)
        for optimiser, schedule in zip(self._optimisers, self._schedules, strict=True):
            optimiser.step()
            schedule.step()


def _bring_back(network: SpectralTransformer) -> None:
    if not all(weight.isfinite().all() for weight in network.cpu().parameters()):
        raise DisagreementError("the weights that it trained were not numbers")


def _fit_on_gpu(
    network: SpectralTransformer,
    extra: ExtraLoss | None,
    trainer_on: Callable[[torch.device], _Trainer],
    numbered: Iterator[tuple[int, Batch]],
    processor: Processor,
) -> bool:
    """Whether it succeeded. If not, or if it is cancelled, the weights are on the CPU as they were before."""
    modules = nn.ModuleList([network, extra] if isinstance(extra, nn.Module) else [network])
    before = copy.deepcopy(modules.state_dict())
    trainer = cache(partial(trainer_on, processor.device))

    def succeeds(work: Callable[[], object]) -> bool:
        try:
            with processor.turn():
                work()
        except Exception as error:  # drivers and their libraries raise all kinds
            processor.retreat(error)
        return processor.is_gpu

    def learn(step: int, batch: Batch) -> None:
        trainer().learn(step, batch)

    done = False
    try:
        done = all(succeeds(partial(learn, *each)) for each in numbered) and succeeds(partial(_bring_back, network))
    finally:
        if not done:  # nothing is read from the card, which may no longer answer
            modules.zero_grad()
            network.to_empty(device=CPU)
            modules.load_state_dict(before)
    return done


def fit(
    network: SpectralTransformer,
    source: Iterator[Batch],
    steps: int,
    rate: float,
    extra: ExtraLoss | None = None,
    report: Progress = lambda share: None,
    muon: bool = True,
    processor: Processor | None = None,
) -> None:
    """Trains `network` in place on cross-entropy plus any `extra` loss, with linear warm-up and cosine decay.

    `rate` is the peak learning rate. With `muon`, the hidden matrices learn by Muon and the rest by AdamW. Muon learns
    from scratch in fewer steps, but works in bfloat16, which crawls on processors without it.

    If the `processor` is a GPU, `extra` must reach the network through `features_of` or `autocast_features`, and
    `source` must be endless: should the GPU fail, training starts again on the CPU. The network ends up on the CPU.
    """

    def numbered() -> Iterator[tuple[int, Batch]]:
        for step, batch in enumerate(islice(source, steps)):
            yield step, batch
            report((step + 1) / steps)

    trainer_on = partial(_Trainer, network, steps, rate, extra, muon)
    if processor and processor.is_gpu and _fit_on_gpu(network, extra, trainer_on, numbered(), processor):
        return
    trainer = trainer_on(CPU)
    for step, batch in numbered():
        trainer.learn(step, batch)
