"""Working along the frequency axis: smoothing, blocks that bound memory, and samples."""

import math
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

NEARBY_LINES = 4.0  # a width that calms the scatter of a spectrum, and keeps its broad shape
_REACH_IN_WIDTHS = 3
_VALUES_A_BLOCK = 4_000_000
_STRETCHES = 8


def blocks(line_count: int, values_a_line: int) -> Iterator[slice]:
    """Consecutive runs of lines, each within a budget of array elements."""
    return runs_of(max(8, _VALUES_A_BLOCK // max(1, values_a_line)), line_count)


def runs_of(size: int, line_count: int) -> Iterator[slice]:
    return (slice(start, min(start + size, line_count)) for start in range(0, line_count, size))


def stretches(line_count: int, wanted: int, longest: int | None = None) -> list[slice]:
    """Runs of lines spread over the band, about `wanted` in all, on which to choose settings.

    A band that is wanted whole comes in runs of the `longest` length, if that is given.
    """
    if line_count <= wanted:
        return list(runs_of(longest or line_count, line_count))
    size = max(1, wanted // _STRETCHES)
    middles = (np.arange(_STRETCHES) + 0.5) * line_count / _STRETCHES
    return [slice(start, start + size) for start in (middles - size / 2).astype(int).tolist()]


def with_neighbours(lines: slice, width: float, line_count: int) -> tuple[slice, slice]:
    """The lines that smoothing `lines` reads, and where `lines` lie among those."""
    reach = math.ceil(_REACH_IN_WIDTHS * width)
    start, stop = max(0, lines.start - reach), min(line_count, lines.stop + reach)
    return slice(start, stop), slice(lines.start - start, lines.stop - start)


def smooth(values: NDArray[Any], width: float, lines: slice | None = None) -> NDArray[Any]:
    """Gaussian mean over the first axis, at `lines`. `width` is its deviation, in lines."""
    lines = lines or slice(0, len(values))
    if width == 0:
        return values[lines]
    count, size = lines.stop - lines.start, math.prod(values.shape[1:])
    result = np.empty((count, size), values.dtype)
    # The kernel is a band. Short blocks multiply fewer of the zeros beside it, in more calls.
    for written in runs_of(16 if size > 256 else 64, count):
        block = slice(lines.start + written.start, lines.start + written.stop)
        read, inner = with_neighbours(block, width, len(values))
        rows = values[read].reshape(read.stop - read.start, size)
        kernel = _kernel(width, inner.start, inner.stop, len(rows), values.real.dtype)
        np.matmul(kernel, rows, out=result[written])
    return result.reshape(count, *values.shape[1:])


@lru_cache(maxsize=128)
def _kernel(width: float, start: int, stop: int, count: int, kind: np.dtype[Any]) -> NDArray[Any]:
    """(line from `start` to `stop`, line of `count`)."""
    gaps = np.arange(start, stop)[:, None] - np.arange(count)
    kernel = np.exp(-0.5 * (gaps / width) ** 2) * (abs(gaps) <= math.ceil(_REACH_IN_WIDTHS * width))
    return np.asarray(kernel / kernel.sum(axis=1, keepdims=True), kind)


def by_blocks(
    compute: Callable[[slice], NDArray[Any]], line_count: int, values_a_line: int
) -> NDArray[Any]:
    """`compute` over all lines, a block at a time."""
    return np.concatenate([compute(block) for block in blocks(line_count, values_a_line)])
