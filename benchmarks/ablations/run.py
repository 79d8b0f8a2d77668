"""The paper's two ablation tables, each network trained for the same few steps.

    python benchmarks/ablations/run.py --train DATA/scenes/intel-tau-*.npz --test DATA/scenes/nus-*

These are not the paper's data, size or budget: the samples are relit 32x32 thumbnails.
"""

import argparse
from pathlib import Path

import numpy as np
import torch
from designs import Averaged, Spatial, Subset, Transposed

from wbedge.evaluation.scores import Truth
from wbedge.files.data_sets import read_data_set
from wbedge.imaging.colour import encode_srgb
from wbedge.model.field import transform
from wbedge.training.batches import BatchMaker
from wbedge.training.loss import paper_loss
from wbedge.training.recipes import make_recipe

CPU = torch.device("cpu")
TEST_SAMPLES = 512
NETWORKS = {
    "concatenated, transposed (the paper's)": lambda: Transposed(15),
    "averaged, transposed": lambda: Averaged(Transposed),
    "concatenated, spatial": lambda: Spatial(15),
    "averaged, spatial": lambda: Averaged(Spatial),
    **{
        f"presets {letters}": lambda letters=letters: Subset(letters)
        for letters in ("D", "DST", "DFC", "DSC", "DSF", "STC")
    },
}


def train(network, batches, recipe):
    """The paper's loss with our optimiser, since Adam gets nowhere in so few steps."""
    parameters = list(network.parameters())
    matrices = [p.detach().view(len(p), -1).squeeze(1) for p in parameters]
    optimiser = recipe.optimiser(matrices)
    for step in range(1, recipe.steps + 1):
        batch = batches.batch(recipe.batch_size, (recipe.seed, step), CPU)
        network.zero_grad()
        presets = batch.presets.contiguous(memory_format=torch.channels_last)
        paper_loss(network(presets), batch)[0].backward()
        for matrix, parameter in zip(matrices, parameters, strict=True):
            matrix.grad = parameter.grad.reshape(matrix.shape)
        optimiser.param_groups[0]["lr"] = recipe.rate_at(step)
        optimiser.step()


def score(network, test):
    with torch.no_grad():
        outputs = torch.cat([network(part) for part in test.presets.split(16)]).clamp(0, 1)
    truths = encode_srgb(transform(test.camera_to_srgb, test.truth).flatten(2).mT.numpy())
    pairs = zip(outputs.flatten(2).mT.double().numpy(), truths, strict=True)
    nowhere = np.zeros(truths.shape[1], bool)
    return np.mean([Truth(truth, nowhere).score(ours, False)[:3] for ours, truth in pairs], axis=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--train", nargs="+", type=Path, required=True)
    parser.add_argument("--test", nargs="+", type=Path, required=True)
    parser.add_argument("--steps", type=int, default=400)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    settings = {"steps": arguments.steps, "batch_size": 8, "seed": arguments.seed}
    recipe = make_recipe("wbedge", 0, mode="direct", **settings)
    batches, test = (
        BatchMaker(read_data_set(paths), recipe, recipe.preprocessing)
        for paths in (arguments.train, arguments.test)
    )
    test = test.batch(TEST_SAMPLES, (0,), CPU)
    print("| Network | Parameters | ΔE2000 | MSE | MAE |\n|---|---|---|---|---|")
    for name, build in NETWORKS.items():
        torch.manual_seed(recipe.seed)
        network = build()
        train(network, batches, recipe)
        size = sum(parameter.numel() for parameter in network.parameters())
        delta_e, mse, mae = score(network, test)
        print(f"| {name} | {size:,} | {delta_e:.2f} | {mse:.0f} | {mae:.2f} |", flush=True)


if __name__ == "__main__":
    main()
