"""Audio inside plait is mono float32 at 16 kHz, within -1..1."""

import numpy as np
from numpy.typing import NDArray

SAMPLE_RATE = 16_000
Samples = NDArray[np.float32]
