"""The transformer: a token for each span of the spectrum."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional


@dataclass(frozen=True)
class NetworkShape:
    """The sizes of the network, which the model file stores."""

    outputs: int
    tokens: int = 8
    token_bands: int = 48
    width: int = 64
    hidden: int = 256
    layers: int = 1
    features: int = 128


class TokenLinear(nn.Module):
    """A linear map with its own weights for each token: a band means something else at another wavenumber."""

    def __init__(self, tokens: int, inputs: int, outputs: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(tokens * inputs, outputs) / (2 * inputs) ** 0.5)

    def forward(self, tokens: Tensor) -> Tensor:
        """(tokens, n, inputs) to (tokens, n, outputs)."""
        return tokens.bmm(self.weight.unflatten(0, (len(tokens), -1)))


class EncoderLayer(nn.Module):
    """Self-attention, then a feed-forward network. One head: with eight tokens, more only cost time on a CPU."""

    def __init__(self, shape: NetworkShape) -> None:
        super().__init__()
        # With one head, the key projection folds into the query's, and the output projection into the value's.
        self.query = TokenLinear(shape.tokens, shape.width, shape.width)
        self.value = TokenLinear(shape.tokens, shape.width, shape.width)
        self.expand = TokenLinear(shape.tokens, shape.width, shape.hidden)
        self.contract = TokenLinear(shape.tokens, shape.hidden, shape.width)

    def forward(self, tokens: Tensor) -> Tensor:
        """(tokens, n, width) to the same shape."""
        width = tokens.shape[-1]
        query, key, value = (x.transpose(0, 1) for x in (self.query(tokens), tokens, self.value(tokens)))
        # The spectra go last for the softmax, because a CPU cannot vectorise it along only eight keys.
        attention = (query @ key.mT).mul_(width**-0.5).permute(2, 1, 0).softmax(0).permute(2, 1, 0).contiguous()
        tokens = tokens + (attention @ value).transpose(0, 1)
        return self.contract(self.expand(functional.rms_norm(tokens, (width,), eps=1e-5)).relu_()).add_(tokens)


class SpectralTransformer(nn.Module):
    """An encoder with a token for each span of the spectrum, and a linear head."""

    def __init__(self, shape: NetworkShape) -> None:
        super().__init__()
        self.shape = shape
        self.embed = TokenLinear(shape.tokens, shape.token_bands, shape.width)
        self.position = nn.Parameter(0.2 * torch.randn(shape.tokens, 1, shape.width))
        self.missing = nn.Parameter(torch.zeros(shape.tokens, 1, shape.width))  # marks a span that was not measured
        self.layers = nn.Sequential(*(EncoderLayer(shape) for _ in range(shape.layers)))
        self.norm = nn.LayerNorm(shape.tokens * shape.width)
        self.pool = nn.Linear(shape.tokens * shape.width, shape.features)
        self.head = nn.Linear(shape.features, shape.outputs)

    def features(self, spectra: Tensor, measured: Tensor) -> Tensor:
        """(n, features) from normalised spectra (n, grid) and their mask, (n, grid) or (1, grid)."""
        spans, seen = (part.unflatten(1, (self.shape.tokens, -1)).transpose(0, 1) for part in (spectra, measured))
        tokens = self.embed(spans.contiguous())
        tokens += (self.position + (1 - seen.mean(2, keepdim=True)) * self.missing).to(tokens.dtype)
        return self.pool(self.norm(self.layers(tokens).transpose(0, 1).flatten(1))).relu_()

    def forward(self, spectra: Tensor, measured: Tensor) -> Tensor:
        """Logits (n, outputs), before any temperature, for the input of `features`."""
        return self.head(self.features(spectra, measured))
