"""The filters that turn the inputs' samples into the outputs'."""

from collections.abc import Iterable, Iterator

import numpy as np

from tiebeam.sensing.checks.findings import Sensors
from tiebeam.sensing.methods.transmissibility import TransmissibilityPredictor
from tiebeam.sensing.model import SensorModel
from tiebeam.spectral.arrays import Complexes, Floats
from tiebeam.spectral.blocks import with_margins
from tiebeam.spectral.line_widths import cell_edges_hz

_MARGIN_PERIODS = 4  # of the line spacing: the filters have died down by then


def filters_of(model: SensorModel, alive: Sensors) -> Complexes | None:
    """(line, input, output): the plain least-squares ones, where the model has them.

    Those that were tuned for the PSD are shrunk, and would lower every peak in time.
    """
    if (cross := model.relations.cross) is not None:
        return cross.given(alive).transmissibility()
    parts = model.from_cross.predictor.parts() if model.from_cross else ()
    tuned = next((p for p in parts if isinstance(p, TransmissibilityPredictor)), None)
    return tuned.filters if tuned is not None and len(alive) == len(model.inputs) else None


def filtered(
    blocks: Iterable[Floats],
    rate_hz: float,
    lines_hz: Floats,
    filters: Complexes,
    beyond_lines: bool = False,
) -> Iterator[tuple[Floats, Floats]]:
    """Pieces of the blocks, each with the outputs (sample, output) that its first columns give.

    The outputs hold the lines' band. With `beyond_lines`, slower motion is taken to be
    quasi-static: it passes through the lowest line's filter, whose phase fades toward 0 Hz. Faster
    motion passes through the highest line's.
    """
    from scipy import fft

    lower_hz, upper_hz = cell_edges_hz(lines_hz)
    margin = _MARGIN_PERIODS * int(rate_hz / (upper_hz - lower_hz).min())
    if beyond_lines and lines_hz[-1] > 0:
        filters, lines_hz = filters[lines_hz > 0], lines_hz[lines_hz > 0]
        filters, lines_hz = np.concatenate([filters[:1].real, filters]), np.append(0, lines_hz)
    offset = None
    for piece in with_margins(blocks, margin):
        inputs = piece[:, : filters.shape[1]]
        offset = inputs[margin:-margin].mean(axis=0) if offset is None else offset
        length = fft.next_fast_len(len(piece), real=True)
        fine_hz = fft.rfftfreq(length, 1 / rate_hz)
        inside = (fine_hz >= min(lower_hz[0], lines_hz[0])) & (fine_hz <= upper_hz[-1])
        inside |= beyond_lines
        place = np.interp(fine_hz[inside], lines_hz, np.arange(len(lines_hz)))
        below, above = np.floor(place).astype(int), np.ceil(place).astype(int)
        spectra = fft.rfft(inputs - offset, length, axis=0)[inside]
        summed = np.zeros((len(fine_hz), filters.shape[2]), complex)
        for line, weight in ((below, 1 - place + below), (above, place - below)):
            summed[inside] += weight[:, None] * sum(
                filters[line, n] * spectra[:, n, None] for n in range(filters.shape[1])
            )
        yield piece[margin:-margin], fft.irfft(summed, length, axis=0)[margin : len(piece) - margin]
