"""Functions between two points of a universal file: cross-spectra and FRFs.

Dataset 58 names a response and a reference, but not which of them is conjugated. A cross-spectrum
is taken as response × conj(reference), so that over the reference's PSD it gives the FRF.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from tiebeam.data.channel import Channel
from tiebeam.data.frfs import Frfs
from tiebeam.data.spectra import Spectra, same_lines
from tiebeam.data.units import convert, is_psd_unit
from tiebeam.errors import DataError
from tiebeam.io.cross_spectra import checked_cross
from tiebeam.io.formats.uff_datasets import Function
from tiebeam.io.formats.uff_names import channel_names, place, reference_name
from tiebeam.io.formats.uff_units import abscissa_in, labelled_unit, response_unit, si_unit


def _values_on(function: Function, lines_hz: NDArray[np.float64]) -> NDArray[np.complex128]:
    abscissa, values = abscissa_in(function, "Hz")
    if not same_lines(abscissa, lines_hz):
        raise DataError(
            f"{function.source} runs from {abscissa[0]:g} to {abscissa[-1]:g} Hz, on other lines "
            "than the functions before it. Export all of them alike."
        )
    return values.astype(complex)


def with_cross(
    spectra: Spectra, autos: Sequence[Function], pairs: Sequence[Function], notes: list[str]
) -> Spectra:
    """One record with its cross-spectra, if they cover every pair of its channels."""
    count, psd = len(autos), spectra.psd[0]
    column_by_place = {place(function, "rsp"): n for n, function in enumerate(autos)}
    cross = np.full((len(psd), count, count), np.nan, complex)
    cross[:, range(count), range(count)] = psd
    given = set()
    for function in pairs if len(column_by_place) == count else ():
        row, column = (column_by_place.get(place(function, end)) for end in ("ref", "rsp"))
        unit = labelled_unit(function)
        if row is None or column is None or row == column or (unit and "hz" not in unit.lower()):
            continue
        if (row, column) in given:
            notes.append(f"{spectra.source}: left out the cross-spectra, which repeat a pair.")
            return spectra
        given.add((row, column))
        # Unless it has a PSD's unit, it is in the units that the file gives its two channels.
        ends = [autos[row], autos[column]]
        factor = np.prod([1.0 if labelled_unit(end) else si_unit(end)[1] for end in ends])
        if unit and is_psd_unit(unit):
            own, channels = (
                Channel("cross-spectrum", unit),
                (spectra.channels[n] for n in (row, column)),
            )
            factor = np.sqrt(
                np.prod([convert(np.ones(1), own, c, function.source) for c in channels])
            )
        cross[:, row, column] = factor * _values_on(function, spectra.frequency_hz)
    cross = np.where(np.isnan(cross), cross.conj().mT, cross)
    if missing := int(np.isnan(cross[0]).sum()) // 2:
        notes.append(
            f"{spectra.source}: left out the cross-spectra, because {missing} of the "
            f"{count * (count - 1) // 2} pairs of channels have none that is per hertz. Export the "
            "whole matrix, with each channel's node and direction."
        )
        return spectra
    return replace(spectra, cross=checked_cross(cross[np.newaxis], spectra))


def frfs_of(functions: Sequence[Function], source: str) -> Frfs:
    """Each response and reference once, in order of first appearance."""
    by_pair = {(place(f, "rsp"), place(f, "ref")): f for f in functions}
    responses, references = ({place(f, end): f for f in functions} for end in ("rsp", "ref"))
    names = channel_names(list(responses.values()))
    loads = [reference_name(function) for function in references.values()]
    if len(by_pair) < len(functions):
        raise DataError(
            f"{source} holds several FRFs between the same two points. Export one set, with each "
            "function's response and reference."
        )
    lines_hz = abscissa_in(functions[0], "Hz")[0]
    values = np.empty((len(lines_hz), len(responses), len(references)), complex)
    channels = []
    for row, (response, last) in enumerate(responses.items()):
        channels.append(Channel(names[row], response_unit(last)[0]))
        for column, (reference, other) in enumerate(references.items()):
            if (function := by_pair.get((response, reference))) is None:
                raise DataError(
                    f"{source} has no FRF from '{loads[column]}' to '{names[row]}'. Export one "
                    "from every load to every point."
                )
            unit, factor, per = response_unit(function)
            factor *= convert(np.ones(1), Channel(names[row], unit), channels[row], source)[0]
            per_load = (Channel(loads[column], u) for u in (per, response_unit(other)[2]))
            factor /= convert(np.ones(1), next(per_load), next(per_load), function.source)[0]
            values[:, row, column] = factor * _values_on(function, lines_hz)
    return Frfs(values, lines_hz, tuple(channels), tuple(loads), source)
