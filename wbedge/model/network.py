"""The preset-fusion network of Serrano-Lozano et al. (ICCV 2025), 7,928 parameters."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from wbedge.files.graph_tensors import PADDED
from wbedge.imaging.arrays import Floats
from wbedge.imaging.presets import PRESET_CHANNELS

_WIDTH = 15
_HEADS = 5
_HIDDEN = 60
_EPSILON = 1e-5


class FusionNetwork(nn.Module):
    """N x 15 x H x W presets in, N x 3 x H x W corrected sRGB out, both in 0..1.

    Attribute names are those of the authors' checkpoints. The only global quantity is
    `moments`, a mean over pixels, so a large picture can be done exactly in tiles.

    `is_padded` makes room for weights that `tensors_for` has filled out with zeros. The result is
    the same, and a CPU runtime can then keep one vector layout from end to end. A `kernel`
    of 1 is for weights that use only their centre taps.
    """

    def __init__(self, is_padded: bool = False, kernel: int = 3) -> None:
        super().__init__()
        width, hidden = (PADDED[size] if is_padded else size for size in (_WIDTH, _HIDDEN))
        self.conv1 = nn.Conv2d(width, width, kernel, padding=kernel // 2)
        self.norm1 = _ChannelNorm(width)
        self.attn = _TransposedAttention(width, kernel)
        self.norm2 = _ChannelNorm(width)
        self.ffn = _GatedFeedForward(width, hidden, kernel)
        self.conv2 = nn.Conv2d(width, 3, kernel, padding=kernel // 2)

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
        features = self._features(presets)
        features = features + self.attn(self.norm1(features), moments)
        features = features + self.ffn(self.norm2(features))
        output: Tensor = self.conv2(features)
        return output

    def moments(self, presets: Tensor, pixel_weights: Tensor) -> Tensor:
        """A tile's share of the moments. `pixel_weights` (N x 1 x H x W) is 0 in its halo."""
        return self.attn.moments(self.norm1(self._features(presets)), pixel_weights.sqrt())

    def _features(self, presets: Tensor) -> Tensor:
        """Any channel will do as padding, since its weights are zero."""
        if spare := self.conv1.in_channels - PRESET_CHANNELS:
            presets = torch.cat([presets, presets[:, :spare]], dim=1)
        features: Tensor = self.conv1(presets)
        return features


class _ChannelNorm(nn.Module):
    """Divides each pixel by its standard deviation over channels; the mean stays."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.width = width
        self.weight = nn.Parameter(torch.ones(width))

    def forward(self, features: Tensor) -> Tensor:
        if self.width > _WIDTH:
            return features * self._scales_by_convolution(features)
        centred = features - features.mean(1, keepdim=True)
        deviation = ((centred * centred).mean(1, keepdim=True) + _EPSILON).sqrt()
        return features / deviation * self.weight.view(1, _WIDTH, 1, 1)

    def _scales_by_convolution(self, features: Tensor) -> Tensor:
        """Means would count the padding, and would make the runtime change its layout."""
        share = (np.arange(self.width) < _WIDTH).astype(np.float32)[:, None, None] / _WIDTH
        centring = (
            _WIDTH * share[:, None] * (np.eye(self.width, dtype="f4")[..., None, None] - share)
        )
        centred = functional.conv2d(features, torch.from_numpy(centring))
        variance = functional.conv2d(
            centred * centred, torch.from_numpy(share[None]), torch.tensor([_EPSILON])
        )
        return functional.conv2d(variance.rsqrt(), self.weight.view(-1, 1, 1, 1))


class _TransposedAttention(nn.Module):
    """Attention between channels instead of pixels, in five heads of three."""

    def __init__(self, width: int, kernel: int) -> None:
        super().__init__()
        self.width = width
        self.temperature = nn.Parameter(torch.ones(_HEADS, 1, 1))
        self.qkv = nn.Conv2d(width, 3 * width, 1)
        self.qkv_dwconv = _depthwise(3 * width, kernel)
        self.project_out = nn.Conv2d(width, width, 1)

    def moments(self, features: Tensor, scales: Tensor | float) -> Tensor:
        """Of the queries and keys, each pixel's multiplied by `scales`."""
        part = slice(0, 2 * self.width)
        if self.qkv_dwconv.kernel_size != (1, 1):
            return _products(_expand(features, self.qkv, self.qkv_dwconv, part) * scales)
        # They are affine in the features, whose own products are a quarter as many. The padding
        # carries the constant.
        weight, bias = _scaled(self.qkv, self.qkv_dwconv, part)
        affine = torch.cat([weight.flatten(1)[:, :_WIDTH], bias[:, None]], dim=1)
        constant = torch.from_numpy(np.eye(self.width, dtype="f4")[_WIDTH, :, None, None])
        return affine @ _products((features + constant) * scales) @ affine.T

    def forward(self, features: Tensor, moments: Tensor | None) -> Tensor:
        values = _expand(features, self.qkv, self.qkv_dwconv, slice(2 * self.width, 3 * self.width))
        if moments is None:
            # Scaled before the sum, which then is a mean and cannot overflow half precision.
            pixels = values.shape[2] * values.shape[3]
            moments = self.moments(features, pixels**-0.5)
        attended = self._attention_map(moments) @ values.flatten(2)
        output: Tensor = self.project_out(attended.reshape(values.shape))
        return output

    def _attention_map(self, moments: Tensor) -> Tensor:
        """All heads as one block-diagonal matrix: Intel's NPU compiler fails on 3 x 3 ones."""
        width, head_of = self.width, np.arange(self.width) * _HEADS // _WIDTH
        diagonal = torch.from_numpy(np.eye(2 * width, dtype=np.float32))
        outside_head = torch.from_numpy(np.float32(-1e4) * (head_of[:, None] != head_of))
        lengths = (moments * diagonal.to(moments)).sum(2, keepdim=True).sqrt()
        cosines = moments / (lengths * lengths.transpose(1, 2)).clamp(min=1e-12)
        temperatures = self.temperature.expand(-1, _WIDTH // _HEADS, -1).reshape(_WIDTH, 1)
        if width > _WIDTH:
            temperatures = torch.cat([temperatures, temperatures[: width - _WIDTH]])
        scores = cosines[:, :width, width:] * temperatures
        return torch.softmax(scores + outside_head.to(scores), -1)


def _products(queries_and_keys: Tensor) -> Tensor:
    """N x 30 x 30 sums over pixels. As a matrix product, they accumulate in full precision even
    on a device that forces half."""
    channels = queries_and_keys.flatten(2)
    return channels @ channels.transpose(1, 2)


class _GatedFeedForward(nn.Module):
    def __init__(self, width: int, hidden: int, kernel: int) -> None:
        super().__init__()
        self.hidden = hidden
        self.project_in = nn.Conv2d(width, 2 * hidden, 1)
        self.dwconv = _depthwise(2 * hidden, kernel)
        self.project_out = nn.Conv2d(hidden, width, 1)

    def forward(self, features: Tensor) -> Tensor:
        gate = _expand(features, self.project_in, self.dwconv, slice(0, self.hidden))
        signal = _expand(
            features, self.project_in, self.dwconv, slice(self.hidden, 2 * self.hidden)
        )
        output: Tensor = self.project_out(functional.gelu(gate) * signal)
        return output


def _depthwise(channels: int, kernel: int) -> nn.Conv2d:
    return nn.Conv2d(channels, channels, kernel, padding=kernel // 2, groups=channels)


def _scaled(pointwise: nn.Conv2d, depthwise: nn.Conv2d, part: slice) -> tuple[Tensor, Tensor]:
    """Some channels of a 1x1 and then a depthwise 1x1, as one weight and bias."""
    assert pointwise.bias is not None and depthwise.bias is not None
    scale = depthwise.weight[part]
    bias = pointwise.bias[part] * scale.flatten() + depthwise.bias[part]
    return pointwise.weight[part] * scale, bias


def _expand(features: Tensor, pointwise: nn.Conv2d, depthwise: nn.Conv2d, part: slice) -> Tensor:
    """Some channels of a 1x1 then depthwise 3x3. Slicing weights is cheaper than slicing pixels."""
    assert pointwise.bias is not None and depthwise.bias is not None
    if depthwise.kernel_size == (1, 1):
        return functional.conv2d(features, *_scaled(pointwise, depthwise, part))
    wide = functional.conv2d(features, pointwise.weight[part], pointwise.bias[part])
    return functional.conv2d(
        wide, depthwise.weight[part], depthwise.bias[part], padding=1, groups=part.stop - part.start
    )
