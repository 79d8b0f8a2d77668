"""Write PyTorch's outputs for the shipped weights. Run it after changing them or the frames."""

import numpy as np

from wbedge.api import load_weights
from wbedge.export.reference_outputs import PACKAGED_SIZE, reference_samples, with_pytorch
from wbedge.files import assets

for mode in ("guided", "direct"):
    weights = load_weights(None, mode)
    references, source = with_pytorch(weights, reference_samples(weights, mode, PACKAGED_SIZE))
    np.savez_compressed(
        assets.outputs_path(mode),
        outputs=np.stack([output for _, output in references]),
        weights_sha256=weights.sha256(),
        source=source,
    )
