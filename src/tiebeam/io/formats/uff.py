"""Universal files: time records, PSDs, cross-spectra and FRFs in datasets 58 and 58b."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiebeam.data.channel import Channel
from tiebeam.data.frfs import Frfs
from tiebeam.data.join import join_spectra
from tiebeam.data.recording import Recording
from tiebeam.data.spectra import Spectra, same_lines
from tiebeam.data.unit_names import is_decibels, plain_spelling
from tiebeam.data.units import OPEN_LENGTH, is_convertible, is_psd_unit, psd_unit
from tiebeam.errors import DataError
from tiebeam.io.formats.parts import choose_part
from tiebeam.io.formats.uff_datasets import SIX_DIGITS, Function, read_datasets
from tiebeam.io.formats.uff_names import channel_names, is_own, place, share_out, split_records
from tiebeam.io.formats.uff_pairs import frfs_of, with_cross
from tiebeam.io.formats.uff_units import (
    abscissa_in,
    axis_unit,
    labelled_unit,
    si_unit,
    signal_ratio,
)
from tiebeam.io.options import ReadOptions
from tiebeam.io.stream import RecordStream
from tiebeam.io.suffixes import record_name
from tiebeam.io.tables.sampling import sample_rate_hz, usual_step_s
from tiebeam.option_names import option

_TIME, _PSD, _CROSS = "time", "psd", "cross-spectrum"
_FRF = "frequency response function (FRF)"
_OTHER_FUNCTIONS = {
    2: "auto spectrum that is not per hertz",
    3: _CROSS,
    4: _FRF,
    5: "transmissibility",
    6: "coherence",
    10: "energy spectral density",
    12: "linear spectrum",
    24: "shock response spectrum",
}
_OTHER_DATASETS = dict.fromkeys((15, 18, 82, 2411, 2412, 2420), "geometry") | {
    55: "mode shapes",
    2414: "analysis results",
}
_NOT_PER_HERTZ = {1: "spectrum in units squared, and not per hertz", 3: _OTHER_FUNCTIONS[10]}
_PER_HERTZ = 2


def read_uff(path: Path, options: ReadOptions, notes: list[str]) -> list[RecordStream] | Spectra:
    by_kind: dict[str, list[Function]] = {}
    datasets = []
    for found in read_datasets(path, options.encoding):
        if isinstance(found, Function):
            by_kind.setdefault(_kind(found), []).append(found)
        else:
            datasets.append(found)
    pairs = by_kind.pop(_CROSS, []) if _PSD in by_kind else []
    others = Counter({kind: len(f) for kind, f in by_kind.items() if kind not in (_TIME, _PSD)})
    held = [f"{count} × {kind}" for kind, count in others.items()]
    if not by_kind.keys() - others.keys():
        contents = sorted({_OTHER_DATASETS[n] for n in datasets if n in _OTHER_DATASETS})
        numbers = f"datasets {', '.join(map(str, sorted(set(datasets))))}"
        raise DataError(
            f"{path} holds no time record or PSD, but {', '.join(held + contents) or numbers}. "
            "Export time responses or PSDs as dataset 58."
            + " FRFs can stand in for a history when a virtual sensor is fitted."
            * (_FRF in others)
        )
    if held:
        notes.append(f"{path}: left out {', '.join(held)}.")
    parts = {
        name: functions
        for kind in (_TIME, _PSD)
        for name, functions in _parts(kind, by_kind.get(kind, [])).items()
    }
    listed = [
        (name, f"{len(f)} functions of {f[0].header['num_pts']} values")
        for name, f in parts.items()
    ]
    functions = parts[listed[choose_part(listed, options.part, str(path), "kinds of function")][0]]
    records = split_records(functions, record_name(path))
    sources = {
        name: f"{path}, record '{name}'" if len(records) > 1 else str(path) for name in records
    }
    if _kind(functions[0]) == _TIME:
        return [_time_record(f, name, sources[name], options, notes) for name, f in records.items()]
    spectra = [_psd_record(f, name, sources[name], notes) for name, f in records.items()]
    if pairs:
        shares = share_out(pairs, records)
        spectra = [
            with_cross(one, autos, shares[name], notes)
            for one, (name, autos) in zip(spectra, records.items(), strict=True)
        ]
    return replace(join_spectra(spectra), source=str(path))


def read_uff_frfs(path: Path, options: ReadOptions) -> Frfs:
    datasets = read_datasets(path, options.encoding)
    if functions := [f for f in datasets if isinstance(f, Function) and _kind(f) == _FRF]:
        return frfs_of(functions, str(path))
    raise DataError(f"{path} holds no FRF. Export them as dataset 58, with the function type 4.")


def _kind(function: Function) -> str:
    code, stated = function.header["func_type"], function.qualifiers
    unit, axis = labelled_unit(function) or "", axis_unit(function)
    name = _OTHER_FUNCTIONS.get(code, f"function of type {code}")
    is_auto = code in (0, 2, 12) or (code == 3 and place(function, "rsp") == place(function, "ref"))
    is_per_hertz = unit.lower().endswith("hz") and is_psd_unit(unit)
    has_time_axis = axis is not None and is_convertible(axis, "s")
    if code == 1 or (code == 0 and has_time_axis):
        name = _TIME
    elif (code == 9 or is_auto or code == 3) and stated.normalization in _NOT_PER_HERTZ:
        return _NOT_PER_HERTZ[stated.normalization]
    elif code == 9 or (is_auto and (is_per_hertz or stated.normalization == _PER_HERTZ)):
        name = _PSD
    if name not in (_TIME, _PSD, _CROSS, _FRF):
        return name
    if axis and not is_convertible(axis, "s" if name == _TIME else "Hz"):
        return f"{name} function against {axis}"
    if name == _PSD and axis and plain_spelling(axis) == "rpm" and not is_per_hertz:
        return "spectrum against rpm that isn't labelled as per hertz"
    if stated.octave_format or (stated.weighting and name != _FRF):
        return (
            f"{name} function {'in octave bands' if stated.octave_format else 'with a weighting'}"
        )
    return name


def _parts(kind: str, functions: list[Function]) -> dict[str, list[Function]]:
    """All functions, unless the channels of a record differ in their axis."""

    def axis(function: Function) -> tuple[Any, ...]:
        return function.header["num_pts"], f"{function.header['abscissa_inc']:.4e}"

    if not functions:
        return {}
    if all(len(set(map(axis, record))) == 1 for record in split_records(functions, "").values()):
        return {kind: functions}
    axes = dict.fromkeys(map(axis, functions))
    return {f"{kind}-{n + 1}": [f for f in functions if axis(f) == a] for n, a in enumerate(axes)}


def _columns(
    functions: Sequence[Function], unit: str
) -> tuple[NDArray[np.float64], list[NDArray[np.float64]]]:
    """The abscissa that the functions share, and their real values."""
    shared, columns = None, []
    for function in functions:
        abscissa, values = abscissa_in(function, unit)
        shared = abscissa if shared is None else shared
        # Multiplexed channels start up to a sample apart.
        start = abscissa[0] - shared[0] if unit == "s" else 0
        lag_limit = np.ptp(shared) / len(shared) * 1.01
        if not same_lines(abscissa - start, shared) or abs(start) > lag_limit:
            raise DataError(
                f"{function.source} runs from {abscissa[0]:g} to {abscissa[-1]:g} {unit}, on "
                "other points than the channels before it. Export all channels of a record alike."
            )
        if (np.abs(values.imag) > SIX_DIGITS * np.abs(values.real)).any():
            raise DataError(
                f"{function.source} has complex values, as a cross-spectrum or an FRF has. "
                "Export time responses or PSDs alone."
            )
        columns.append(values.real)
    assert shared is not None
    return shared, columns


def _time_record(
    functions: Sequence[Function], name: str, source: str, options: ReadOptions, notes: list[str]
) -> RecordStream:
    time_s, columns = _columns(functions, "s")
    channels = []
    for n, (function, channel) in enumerate(zip(functions, channel_names(functions), strict=True)):
        if (unit := signal_ratio(function)) is None:
            unit, factor = _si_unit(function, channel, notes)
            columns[n] = columns[n] * factor
        channels.append(Channel(channel, unit))
    try:
        rate_hz = sample_rate_hz(time_s, lambda n: f"{source}, sample {n + 1}", options.sample_rate)
        uneven_s = None
    except DataError:
        if not options.resample or (np.diff(time_s) < 0).any():
            raise
        rate_hz, uneven_s = 1 / usual_step_s(time_s), time_s
    recording = Recording(np.array(columns).T, rate_hz, tuple(channels), name, float(time_s[0]))
    if is_own(functions[0]) and (group := functions[0].header["id4"]) != name:
        recording = replace(recording, group=group)
    return replace(RecordStream.of(recording, source), uneven_s=uneven_s)


def _si_unit(function: Function, name: str, notes: list[str]) -> tuple[str | None, float]:
    unit, factor = si_unit(function)
    if unit == OPEN_LENGTH or (unit is None and factor != 1):
        state = option("rename", [f"{name}={name} [m/s2]"])
        notes.append(
            f"{function.source}: '{name}' is now in SI units, but the file gives no power of time. "
            f"State its unit, as with {state} for an acceleration."
        )
    return unit, factor


def _psd_record(functions: Sequence[Function], name: str, source: str, notes: list[str]) -> Spectra:
    frequency_hz, columns = _columns(functions, "Hz")
    channels = []
    for n, (function, channel) in enumerate(zip(functions, channel_names(functions), strict=True)):
        unit = signal_ratio(function)
        if unit is None:
            signal, factor = _si_unit(function, channel, notes)
            unit, columns[n] = psd_unit(signal), columns[n] * factor**2
        elif not (is_psd_unit(unit) or is_decibels(unit) or "Hz" in plain_spelling(unit)):
            # The function's type says PSD, and the label gives the signal's unit or its square.
            label, unit = unit, f"{unit}/Hz" if is_psd_unit(f"{unit}/Hz") else psd_unit(unit)
            notes.append(f"{source}: took the PSDs labelled '{label}' to be in {unit}.")
        channels.append(Channel(channel, unit))
    groups = (functions[0].header["id4"],) if is_own(functions[0]) else ()
    psd = np.array(columns).T[np.newaxis]
    return Spectra(psd, frequency_hz, tuple(channels), (name,), groups, source=source)
