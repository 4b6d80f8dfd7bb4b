"""What a reader can't know from a file alone."""

import codecs
import math
from dataclasses import dataclass
from typing import Literal

from tiebeam.errors import SettingsError
from tiebeam.option_names import option


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read data files.

    Parameters
    ----------
    encoding
        Text encoding of tables, such as cp1252 or utf-16.
    sample_rate
        Samples a second, for time records without a time column.
    part
        The sheet, group, variable or kind of function to read, where a file holds several.
    decimal
        The decimal mark of a text table, where its numbers leave it open.
    date_format
        How dates are written, such as %d/%m/%Y, where they leave it open.
    """

    encoding: str = "utf-8-sig"
    sample_rate: float | None = None
    part: str | None = None
    decimal: Literal["point", "comma"] | None = None
    date_format: str | None = None

    def __post_init__(self) -> None:
        try:
            codecs.lookup(self.encoding)
            "a".encode(self.encoding)  # refuses codecs that are not for text, such as zip
        except (LookupError, ValueError):
            raise SettingsError(
                f"'{self.encoding}' is not a text encoding. "
                f"Give {option('encoding')} one such as utf-8, cp1252, utf-16 or gb18030."
            ) from None
        if self.sample_rate is not None and not 0 < self.sample_rate < math.inf:
            raise SettingsError(
                f"{option('sample-rate')} must be above 0 Hz, not {self.sample_rate}."
            )
        if self.decimal not in (None, "point", "comma"):
            raise SettingsError(
                f"{option('decimal')} must be point or comma, not '{self.decimal}'."
            )


DEFAULT_READING = ReadOptions()
