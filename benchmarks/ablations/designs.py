"""The paper's three rival designs. It gives their sizes but no code, so these are our reading."""

import torch
from torch import nn
from torch.nn import functional

from wbedge.model.network import FusionNetwork


class Transposed(FusionNetwork):
    """The paper's block, for any number of input channels."""

    def __init__(self, channels):
        super().__init__()
        self.conv1 = nn.Conv2d(channels, 15, 3, padding=1)

    def forward(self, presets):
        return self.unclamped(presets)


class Spatial(nn.Module):
    """Attention between pixels, at a quarter of the size inside an encoder-decoder."""

    def __init__(self, channels):
        super().__init__()
        self.conv1 = nn.Conv2d(channels, 15, 3, padding=1)
        self.down = nn.ModuleList([nn.Conv2d(15, 20, 3, 2, 1), nn.Conv2d(20, 24, 3, 2, 1)])
        self.attention = nn.TransformerEncoderLayer(24, 4, 72, 0, "gelu", batch_first=True)
        self.up = nn.ModuleList([nn.Conv2d(24, 20, 3, padding=1), nn.Conv2d(20, 15, 3, padding=1)])
        self.conv2 = nn.Conv2d(15, 3, 3, padding=1)

    def forward(self, presets):
        levels = [self.conv1(presets)]
        for layer in self.down:
            levels.append(functional.gelu(layer(levels[-1])))
        features = levels.pop()
        features = self.attention(features.flatten(2).mT).mT.reshape(features.shape)
        for layer in self.up:
            skip = levels.pop()
            features = skip + functional.gelu(
                layer(functional.interpolate(features, skip.shape[2:]))
            )
        return self.conv2(features)


class Averaged(nn.Module):
    """One block for each preset, and the mean of their outputs."""

    def __init__(self, block):
        super().__init__()
        self.blocks = nn.ModuleList(block(3) for _ in range(5))

    def forward(self, presets):
        pairs = zip(self.blocks, presets.split(3, dim=1), strict=True)
        return torch.stack([block(preset) for block, preset in pairs]).mean(0)


class Subset(nn.Module):
    """The paper's block on some of the presets."""

    def __init__(self, letters):
        super().__init__()
        self.channels = [3 * "DSCTF".index(letter) + i for letter in letters for i in range(3)]
        self.block = Transposed(len(self.channels))

    def forward(self, presets):
        return self.block(presets[:, self.channels])
