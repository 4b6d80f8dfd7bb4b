"""The units of a function in a universal file: from its labels, or else from dataset 164."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiebeam.data.channel import Channel
from tiebeam.data.unit_names import is_known
from tiebeam.data.units import convert
from tiebeam.errors import DataError
from tiebeam.io.formats.uff_datasets import Function
from tiebeam.io.tables.headings import bare_unit
from tiebeam.option_names import option

# By specific data type: the SI unit, and its powers of length and of force.
_SI_UNITS = {
    2: ("Pa", -2, 1),
    3: ("strain", 0, 0),
    8: ("m", 1, 0),
    9: ("N", 0, 1),
    11: ("m/s", 1, 0),
    12: ("m/s2", 1, 0),
    13: ("N", 0, 1),
    15: ("Pa", -2, 1),
}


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
    quantity = _SI_UNITS.get(function.header["ordinate_spec_data_type"])
    factors = function.unit_factors
    if factors is None or quantity is None or abs(function.header["rsp_dir"]) > 3:
        return None, 1.0
    unit, length_power, force_power = quantity
    return unit, 1 / (factors["length"] ** length_power * factors["force"] ** force_power)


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
    stated = Channel("abscissa", bare_unit(function.text("abscissa_axis_units_lab")))
    return convert(abscissa, stated, Channel("abscissa", unit), function.source), values
