"""Array types of the sensing code, whose arrays put the frequency line first."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Complexes = NDArray[np.complexfloating[Any, Any]]
Flags = NDArray[np.bool_]
Indices = NDArray[np.intp]
