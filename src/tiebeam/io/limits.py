"""Limits of size, far above real use, that keep a hostile or damaged file from filling memory."""

import zipfile

from tiebeam.errors import DataError

MOST_VALUES = 500_000_000  # held in memory from one file; streamed time records have no limit
MOST_COLUMNS = 100_000
MOST_LINE_CHARACTERS = 8_000_000
MOST_WORKBOOK_CELLS = 20_000_000
MOST_MANIFEST_BYTES = 64 * 2**20
MOST_ARCHIVE_MEMBERS = 100_000
# Measured numbers pack to between a half and a twentieth of their size.
MOST_EXPANSION = 200
FREE_EXPANSION_BYTES = 32 * 2**20


def check_values(count: int, source: str, most: int = MOST_VALUES) -> None:
    if count > most:
        raise DataError(
            f"{source} holds or promises {count:,} values, and the limit is {most:,}. "
            "If the file is not damaged, split it."
        )


def check_columns(count: int, source: str) -> None:
    if count > MOST_COLUMNS:
        raise DataError(
            f"{source} has {count:,} columns, and the limit is {MOST_COLUMNS:,}. "
            "Put channels in columns and samples in rows."
        )


def check_expansion(packed_bytes: int, unpacked_bytes: int, source: str) -> None:
    if unpacked_bytes > max(FREE_EXPANSION_BYTES, MOST_EXPANSION * packed_bytes):
        raise DataError(
            f"{source} expands to more than {MOST_EXPANSION} times its size, which is the limit. "
            "If the file is not damaged, save it without compression."
        )


def check_zip(archive: zipfile.ZipFile, packed_bytes: int, source: str) -> None:
    """Refuse by the stated sizes, which `zipfile` never reads past."""
    members = archive.infolist()
    check_values(len(members), source, MOST_ARCHIVE_MEMBERS)
    check_expansion(packed_bytes, sum(member.file_size for member in members), source)
