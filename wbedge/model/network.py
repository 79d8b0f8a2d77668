"""The preset-fusion network of Serrano-Lozano et al. (ICCV 2025), 7,928 parameters."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from wbedge.imaging.arrays import Floats
from wbedge.imaging.presets import PRESET_CHANNELS

_WIDTH = 15
_HEADS = 5
_HIDDEN = 60

_DIAGONAL = np.eye(2 * _WIDTH, dtype=np.float32)
_HEAD_OF = np.arange(_WIDTH) * _HEADS // _WIDTH
_OUTSIDE_HEAD = np.where(_HEAD_OF[:, None] == _HEAD_OF, 0, -1e4).astype(np.float32)


class FusionNetwork(nn.Module):
    """N x 15 x H x W presets in, N x 3 x H x W corrected sRGB out, both in 0..1.

    Attribute names are those of the authors' checkpoints. The only global quantity is
    `moments`, a mean over pixels, so a large picture can be done exactly in tiles.
    """

    def __init__(self) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(PRESET_CHANNELS, _WIDTH, 3, padding=1)
        self.norm1 = _ChannelNorm()
        self.attn = _TransposedAttention()
        self.norm2 = _ChannelNorm()
        self.ffn = _GatedFeedForward()
        self.conv2 = nn.Conv2d(_WIDTH, 3, 3, padding=1)

    @classmethod
    def from_tensors(cls, tensors: Mapping[str, Floats]) -> "FusionNetwork":
        network = cls()
        network.load_state_dict({name: torch.tensor(array) for name, array in tensors.items()})
        return network.eval()

    def tensors(self) -> dict[str, Floats]:
        return {name: t.cpu().contiguous().numpy().copy() for name, t in self.state_dict().items()}

    def forward(self, presets: Tensor, moments: Tensor | None = None) -> Tensor:
        return self.unclamped(presets, moments).clamp(0, 1)

    def unclamped(self, presets: Tensor, moments: Tensor | None = None) -> Tensor:
        """The output before its clamp, which would stop gradients."""
        features = self.conv1(presets)
        features = features + self.attn(self.norm1(features), moments)
        features = features + self.ffn(self.norm2(features))
        output: Tensor = self.conv2(features)
        return output

    def moments(self, presets: Tensor, pixel_weights: Tensor) -> Tensor:
        """A tile's share of the moments. `pixel_weights` (N x 1 x H x W) is 0 in its halo."""
        queries_and_keys = self.attn.queries_and_keys(self.norm1(self.conv1(presets)))
        return _products(queries_and_keys * pixel_weights.sqrt())


class _ChannelNorm(nn.Module):
    """Divides each pixel by its standard deviation over channels; the mean stays."""

    def __init__(self) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.ones(_WIDTH))

    def forward(self, features: Tensor) -> Tensor:
        centred = features - features.mean(1, keepdim=True)
        deviation = ((centred * centred).mean(1, keepdim=True) + 1e-5).sqrt()
        return features / deviation * self.weight.view(1, _WIDTH, 1, 1)


class _TransposedAttention(nn.Module):
    """Attention between channels instead of pixels, in five heads of three."""

    def __init__(self) -> None:
        super().__init__()
        self.temperature = nn.Parameter(torch.ones(_HEADS, 1, 1))
        self.qkv = nn.Conv2d(_WIDTH, 3 * _WIDTH, 1)
        self.qkv_dwconv = nn.Conv2d(3 * _WIDTH, 3 * _WIDTH, 3, padding=1, groups=3 * _WIDTH)
        self.project_out = nn.Conv2d(_WIDTH, _WIDTH, 1)

    def queries_and_keys(self, features: Tensor) -> Tensor:
        return _expand(features, self.qkv, self.qkv_dwconv, slice(0, 2 * _WIDTH))

    def forward(self, features: Tensor, moments: Tensor | None) -> Tensor:
        values = _expand(features, self.qkv, self.qkv_dwconv, slice(2 * _WIDTH, 3 * _WIDTH))
        if moments is None:
            # Scaled before the sum, which then is a mean and cannot overflow half precision.
            pixels = values.shape[2] * values.shape[3]
            moments = _products(self.queries_and_keys(features) * pixels**-0.5)
        attended = self._attention_map(moments) @ values.flatten(2)
        output: Tensor = self.project_out(attended.reshape(values.shape))
        return output

    def _attention_map(self, moments: Tensor) -> Tensor:
        """All heads as one block-diagonal matrix: Intel's NPU compiler fails on 3 x 3 ones."""
        lengths = (moments * torch.from_numpy(_DIAGONAL).to(moments)).sum(2, keepdim=True).sqrt()
        cosines = moments / (lengths * lengths.transpose(1, 2)).clamp(min=1e-12)
        temperatures = self.temperature.expand(-1, _WIDTH // _HEADS, -1).reshape(_WIDTH, 1)
        scores = cosines[:, :_WIDTH, _WIDTH:] * temperatures
        return torch.softmax(scores + torch.from_numpy(_OUTSIDE_HEAD).to(scores), -1)


def _products(queries_and_keys: Tensor) -> Tensor:
    """N x 30 x 30 sums over pixels. As a matrix product, they accumulate in full precision even
    on a device that forces half."""
    channels = queries_and_keys.flatten(2)
    return channels @ channels.transpose(1, 2)


class _GatedFeedForward(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.project_in = nn.Conv2d(_WIDTH, 2 * _HIDDEN, 1)
        self.dwconv = nn.Conv2d(2 * _HIDDEN, 2 * _HIDDEN, 3, padding=1, groups=2 * _HIDDEN)
        self.project_out = nn.Conv2d(_HIDDEN, _WIDTH, 1)

    def forward(self, features: Tensor) -> Tensor:
        gate = _expand(features, self.project_in, self.dwconv, slice(0, _HIDDEN))
        signal = _expand(features, self.project_in, self.dwconv, slice(_HIDDEN, 2 * _HIDDEN))
        output: Tensor = self.project_out(functional.gelu(gate) * signal)
        return output


def _expand(features: Tensor, pointwise: nn.Conv2d, depthwise: nn.Conv2d, part: slice) -> Tensor:
    """Some channels of a 1x1 then depthwise 3x3. Slicing weights is cheaper than slicing pixels."""
    assert pointwise.bias is not None and depthwise.bias is not None
    wide = functional.conv2d(features, pointwise.weight[part], pointwise.bias[part])
    return functional.conv2d(
        wide, depthwise.weight[part], depthwise.bias[part], padding=1, groups=part.stop - part.start
    )
