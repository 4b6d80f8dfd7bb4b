"""Numbers and users' names as a reader should see them."""

import math
import re
from collections.abc import Callable, Iterable

# Control codes, overrides of the writing direction, and the stand-ins for undecodable bytes.
_HIDDEN = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_EXPONENT = re.compile(r"(?:\^|\*\*|(?<=/s)|(?<=/m))([234])(?![\d.])")
NO_VALUE = "–"


def visible(value: object) -> str:
    """The text, with each character that would act instead of show spelled as an escape."""
    return _HIDDEN.sub(lambda found: ascii(found[0])[1:-1], str(value))


def shortened(value: object, most: int) -> str:
    """Long names tend to differ at their ends, so the middle goes."""
    text = str(value)
    return text if len(text) <= most else f"{text[: most // 2]}…{text[most // 2 - most + 1 :]}"


def listed(names: Iterable[object], most: int = 6) -> str:
    """Such as `a, b and c`, or `a, b and 7 more`."""
    texts = [shortened(name, 60) for name in names]
    if len(texts) > most:
        texts[most - 1 :] = [f"{len(texts) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(texts[:-1]), *texts[-1:]]))


def counted(count: float, noun: str, plural: str | None = None) -> str:
    return f"{count:,.0f} {noun if count == 1 else plural or noun + 's'}"


def percent(share: float) -> str:
    """Whole percents. A share that is not quite none or all is never rounded to that."""
    if math.isnan(share):
        return NO_VALUE
    if 0 < share < 0.01:
        return "<1%"
    return ">99%" if 0.99 < share < 1 else f"{share:.0%}"


def fixed(value: float, decimals: int = 2, signed: bool = False) -> str:
    if math.isnan(value):
        return NO_VALUE
    return f"{value:{'+' if signed else ''},.{decimals}f}".replace("-", "−")


def significant(value: float, digits: int = 3) -> str:
    if not math.isfinite(value):
        return NO_VALUE
    if 10 ** (digits - 1) - 0.05 <= abs(value) < 1e7:
        return fixed(value, 0)
    return f"{value:#.{digits}g}".replace("-", "−") if value else "0"


def bounds(low: float, high: float, spell: Callable[[float], str] = significant) -> str:
    """Such as `1 to 2`. Either end may be open."""
    if math.isfinite(low) and math.isfinite(high):
        return f"{spell(low)} to {spell(high)}"
    if math.isfinite(high):
        return f"{spell(high)} or less"
    return f"{spell(low)} or more" if math.isfinite(low) and low else "unknown"


def signed_db(value: float) -> str:
    return fixed(value, 1, signed=True)


def unit_text(unit: object) -> str:
    """With raised exponents. An unknown unit, None or a DataFrame's NaN, gives nothing."""
    if not isinstance(unit, str):
        return ""
    return _EXPONENT.sub(lambda found: "²³⁴"[int(found[1]) - 2], unit)


def with_unit(number: str, unit: object) -> str:
    return f"{number} {unit_text(unit)}".rstrip()


def heading(quantity: str, unit: object) -> str:
    return f"{quantity} [{unit_text(unit)}]" if unit_text(unit) else quantity


def part_shown(shown: int, total: int, nouns: str, order: str) -> str:
    """A sentence on what was left out, or nothing if all is there."""
    return f"Shown: {shown:,} of {total:,} {nouns}, {order}. " if shown < total else ""
