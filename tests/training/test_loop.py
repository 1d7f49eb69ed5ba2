from itertools import count, islice, repeat

import pytest
import torch

from mpviewer.errors import CancelledError
from mpviewer.model.network import NetworkShape, SpectralTransformer
from mpviewer.model.processor import Processor
from mpviewer.simulation.simulator import Batch
from mpviewer.training.loop import ECHO_DELAY, echoed, fit

CARD = torch.device("cpu", 1)  # a stand-in


@pytest.fixture(autouse=True)
def in_float32(monkeypatch):
    monkeypatch.setattr("mpviewer.training.loop.has_fast_bfloat16", lambda device: False)


def untrained():
    torch.manual_seed(0)
    return SpectralTransformer(NetworkShape(3, width=8, hidden=8, features=8))


def trained(network=None, **options):
    network = network or untrained()
    batch = Batch(torch.arange(12 * 384).sin().view(12, 384), torch.ones(12, 384), torch.arange(12) % 3)
    fit(network, repeat(batch), 5, 0.01, muon=False, **options)
    return network


def assert_same(network, other):
    torch.testing.assert_close(network.state_dict(), other.state_dict())


def test_a_sound_card_trains_as_the_cpu_does():
    processor = Processor(CARD)
    assert_same(trained(processor=processor), trained())
    assert processor.is_gpu


def test_training_starts_again_on_the_cpu_when_nothing_can_be_read_from_the_card():
    processor = Processor(torch.device("meta"))
    assert_same(trained(processor=processor), trained())
    assert "meta tensor" in processor.notes[0]


@pytest.mark.parametrize(("fault", "cause"), [(lambda: 1 / 0, "division"), (lambda: torch.nan, "not numbers")])
def test_a_card_that_fails_halfway_leaves_no_trace_in_the_weights(fault, cause):
    processor = Processor(CARD)

    def extra(features, label, progress):
        return features.sum() * (fault() if processor.is_gpu and progress > 0.5 else 0)

    assert_same(trained(extra=extra, processor=processor), trained())
    assert cause in processor.notes[0]


def test_cancelling_is_no_fault_of_the_card():
    processor = Processor(CARD)
    network = untrained()

    def cancel(share):
        raise CancelledError

    with pytest.raises(CancelledError):
        trained(network, report=cancel, processor=processor)
    assert processor.is_gpu
    assert_same(network, untrained())


def test_echoing_gives_each_batch_twice_and_far_apart():
    order = list(islice(echoed(count()), 10 * ECHO_DELAY))
    for batch in range(3 * ECHO_DELAY):
        first, second = (place for place, each in enumerate(order) if each == batch)
        assert second - first > ECHO_DELAY
