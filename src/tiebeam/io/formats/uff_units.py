"""The units of a function in a universal file: from its labels, or else from dataset 164."""

import math
import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiebeam.data.channel import Channel
from tiebeam.data.unit_names import is_known
from tiebeam.data.units import OPEN_LENGTH, convert
from tiebeam.errors import DataError
from tiebeam.io.formats.uff_datasets import Function
from tiebeam.io.tables.headings import bare_unit
from tiebeam.option_names import option

# By specific data type: the SI unit and its powers of length and of force, then for rotations.
_SI_UNITS = {
    2: (("Pa", -2, 1), ("N/m", -1, 1)),
    3: (("strain", 0, 0), ("strain", 0, 0)),
    8: (("m", 1, 0), ("rad", 0, 0)),
    9: (("N", 0, 1), ("Nm", 1, 1)),
    11: (("m/s", 1, 0), ("rad/s", 0, 0)),
    12: (("m/s2", 1, 0), ("rad/s2", 0, 0)),
    13: (("N", 0, 1), ("Nm", 1, 1)),
    15: (("Pa", -2, 1), ("N/m", -1, 1)),
    16: (("kg", -1, 1), ("kg*m2", 1, 1)),
}
# By the stated powers of length, force and temperature.
_GENERAL_UNITS = {(1, 0, 0): OPEN_LENGTH, (0, 1, 0): "N", (-2, 1, 0): "Pa", (1, 1, 0): "Nm"}
_GENERAL, _TEMPERATURE = 1, 5
_TEMPERATURE_UNITS = {(1.0, 0): "K", (1.0, 273): "degC", (1.8, 460): "degF"}  # by factor and offset
_AXIS_UNITS = {17: "s", 18: "Hz", 19: "rpm"}
# What takes a power to that of RMS amplitudes, from half-peak and from peak ones.
_TO_MEAN_SQUARE = {1: 2.0, 2: 0.5}


def labelled_unit(function: Function) -> str | None:
    unit = bare_unit(function.text("ordinate_axis_units_lab"))
    below = bare_unit(function.text("orddenom_axis_units_lab"))
    if unit and "\ufffd" in unit:
        raise DataError(f"{function.source} has the unit '{unit}'. Name its {option('encoding')}.")
    if unit and below and below.lower() == "hz" and not unit.lower().endswith("hz"):
        return f"{unit}/Hz"
    return unit


def si_unit(function: Function) -> tuple[str | None, float]:
    """The signal's unit by dataset 164, and the factor that takes the file's values to it."""
    header, system = function.header, function.unit_factors
    kind = header["ordinate_spec_data_type"]
    if system is None:
        return None, 1.0
    if kind == _TEMPERATURE:
        key = round(system.temperature, 3), round(system.temperature_offset)
        return _TEMPERATURE_UNITS.get(key), 1.0
    turns = abs(header["rsp_dir"]) > 3 or function.qualifiers.ordinate in (1, 3)
    unit, *powers = _SI_UNITS[kind][turns] if kind in _SI_UNITS else (None, 0, 0)
    stated = [header[f"ordinate_{name}_unit_exp"] or 0 for name in ("len", "force", "temp")]
    # The stated powers count for the general type and for scalars. They leave out that of time.
    if kind == _GENERAL or (header["rsp_dir"] == 0 and any(stated) and stated[:2] != powers):
        # A PSD's own powers are even, and twice its signal's, unless dataset 1858 squares them.
        is_squared = header["func_type"] in (2, 3, 9) and not any(power % 2 for power in stated)
        halve = is_squared and function.qualifiers.ordinate < 2
        powers = [power // 2 if halve else power for power in stated]
        unit = _GENERAL_UNITS.get((powers[0], powers[1], powers[2]))
    return unit, 1 / math.prod(f**power for f, power in zip(system, powers, strict=False))


def signal_ratio(function: Function) -> str | None:
    """The labelled unit of a time record or PSD, over any denominator but the hertz."""
    unit, below = labelled_unit(function), bare_unit(function.text("orddenom_axis_units_lab"))
    is_ratio = unit and below and is_known(below) and below.lower() != "hz"
    return f"({unit})/({below})" if is_ratio else unit


def axis_unit(function: Function) -> str | None:
    """By the label, or else by the data type, which is named where it is no time or frequency."""
    kind = function.header["abscissa_spec_data_type"]
    other = "orders" if kind == 20 else f"data type {kind}" if kind and kind != _GENERAL else None
    label = bare_unit(function.text("abscissa_axis_units_lab")) or ""
    is_unit = label and not label.lower().startswith(("time", "freq"))
    return label if is_unit else _AXIS_UNITS.get(kind, other)


def response_unit(function: Function) -> tuple[str | None, float, str | None]:
    """Of an FRF: the response's unit, the factor that takes the values to it, and the load's."""
    unit, per = labelled_unit(function), bare_unit(function.text("orddenom_axis_units_lab"))
    if unit is None:
        return *si_unit(function), per
    above, _, below = unit.rpartition("/")
    # Some exporters put the whole ratio into the numerator's label, as in g/N or (m/s2)/(m/s2).
    if whole := re.fullmatch(r"(.+)/\((.+)\)", unit):
        above, below = whole.groups()
    if above and is_known(below) and not re.fullmatch(r"s(ec)?\W*2?|s²", below):
        return above.removeprefix("(").removesuffix(")"), 1.0, below
    return unit, 1.0, per


def abscissa_in(function: Function, unit: str) -> tuple[NDArray[np.float64], NDArray[Any]]:
    """The abscissa in that unit, and the ordinate."""
    abscissa, values = function.values()
    if unit == "Hz" and function.header["func_type"] != 4:  # in an FRF the scale cancels
        values = values * _TO_MEAN_SQUARE.get(function.qualifiers.amplitude, 1.0)
    stated = Channel("abscissa", axis_unit(function))
    return convert(abscissa, stated, Channel("abscissa", unit), function.source), values
