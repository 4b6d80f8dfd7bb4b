"""Choosing among the sheets, groups or variables of one file."""

from collections.abc import Sequence

from tiebeam.data.channel import name_key
from tiebeam.errors import DataError
from tiebeam.option_names import option

_MOST_LISTED = 30


def choose_part(
    parts: Sequence[tuple[str, str]], wanted: str | None, source: str, what: str
) -> int:
    """The position of the only part, or of the one named, among (name, description) pairs."""
    if wanted is None and len(parts) == 1:
        return 0
    if wanted is not None:
        key, keys = name_key(wanted), [name_key(name) for name, _ in parts]
        for matches in (
            [n for n, (name, _) in enumerate(parts) if name == wanted],
            [n for n, name in enumerate(keys) if name == key],
            [n for n in range(len(parts)) if key == str(n + 1)],
            [n for n, name in enumerate(keys) if key in name and not key.isdigit()],
        ):
            if len(matches) == 1:
                return matches[0]
    listed = [f"\n  {n + 1}. '{name}': {held}" for n, (name, held) in enumerate(parts)]
    if len(listed) > _MOST_LISTED:
        listed[_MOST_LISTED:] = [f"\n  and {len(listed) - _MOST_LISTED} more"]
    problem = f"holds {len(parts)} {what}" if wanted is None else f"has no part '{wanted}'"
    raise DataError(
        f"{source} {problem}. Choose with {option('part')}, by name or number:{''.join(listed)}"
    )
