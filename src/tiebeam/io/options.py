"""What a reader can't know from a file alone."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read data files.

    Parameters
    ----------
    encoding
        Text encoding of tables, such as cp1252 or utf-16.
    sample_rate
        Samples a second, for time records without a time column.
    """

    encoding: str = "utf-8-sig"
    sample_rate: float | None = None


DEFAULT_READING = ReadOptions()
