"""The header of a LabVIEW measurement file (.lvm): export details, then an `X_Value` row."""

from collections.abc import Sequence

from tiebeam.errors import DataError
from tiebeam.io.tables.header import Header, Row
from tiebeam.io.tables.headings import parse_headings

_AXIS, _COMMENT = "X_Value", "Comment"
_AXIS_HEADINGS = {"Time": "time [s]", "Frequency": "frequency [Hz]"}


def is_labview(rows: Sequence[Row]) -> bool:
    return bool(rows and rows[0]) and rows[0][0] == "LabVIEW Measurement"


def labview_header(rows: Sequence[Row], source: str) -> Header:
    position = next((n for n, row in enumerate(rows) if row and row[0] == _AXIS), None)
    if position is None:
        raise DataError(f"{source} has no `{_AXIS}` row that names its channels. Export it again.")
    details = {row[0]: row[1:] for row in rows[:position] if len(row) > 1}
    dimension = details.get("X_Dimension", ["Time"])[0]
    # Without an X column, its heading stays above empty cells.
    has_axis = details.get("X_Columns", ["One"])[0] != "No"
    axis = _AXIS_HEADINGS.get(dimension, dimension) if has_axis else ""
    names = [axis if name == _AXIS else name for name in rows[position]]
    # Rows without a comment end before its column.
    ends_in_comment = names[-1] == _COMMENT
    comments = ("".join(row[len(names) - 1 :]) for row in rows[position + 1 :])
    if ends_in_comment and not any(comments):
        names[-1] = ""
    units = ["", *details.get("Y_Unit_Label", [])]
    return Header(parse_headings(names, units), position + 1, int(ends_in_comment))
