"""The small layers that follow an encoder, as plain arrays."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Heads = Mapping[str, Floats]

ENCODER_FOLDER = "encoder"
HEADS_FILE = "heads.safetensors"


def linear(heads: Heads, name: str, inputs: Floats) -> Floats:
    outputs: Floats = inputs @ heads[f"{name}.weight"].T + heads[f"{name}.bias"]
    return outputs
