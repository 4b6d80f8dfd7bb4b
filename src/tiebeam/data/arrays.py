"""Read-only arrays, so that data validated once stays valid."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from tiebeam.errors import DataError


def frozen(values: ArrayLike, dtype: DTypeLike | None, dimensions: int, what: str) -> NDArray[Any]:
    """A read-only view of the values. The caller's own array stays writable."""
    if dtype is np.float64 and getattr(getattr(values, "dtype", None), "kind", "") == "c":
        raise DataError(f"{what} must be real numbers, not complex ones.")
    try:
        array = np.asarray(values, dtype=dtype).view()
    except (TypeError, ValueError) as error:
        raise DataError(f"{what} must be an array of numbers: {error}") from error
    if array.ndim != dimensions:
        raise DataError(f"{what} must have {dimensions} dimensions, not the shape {array.shape}.")
    array.flags.writeable = False
    return array
