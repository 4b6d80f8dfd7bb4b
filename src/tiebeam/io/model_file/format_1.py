"""The migration from format 1, whose keys were the class and field names of tiebeam 0.1.

It only rewrites the header. Arrays keep their names and values.
"""

from typing import Any

_TYPE_BY_CLASS = {
    "Blend": "blend",
    "FrfPredictor": "frf",
    "LinearPredictor": "linear",
    "NetworkPredictor": "networks",
    "PowerSumPredictor": "power-sum",
    "RidgePredictor": "ridge",
    "TransmissibilityPredictor": "transmissibility",
}
_NEW_KEYS = {
    "monitor": "normal_range",
    "joint": "channel_model",
    "check": "sensor_check",
    "effect": "condition_effect",
    "baseline": "reference_row",
    "witnesses": "damage_examples",
    "package_version": "fitted_by",
}


def migrate(header: Any) -> Any:
    """The header of a format-1 model of either job, as format 2 has it."""
    match header:
        case {"class": name, "fields": fields}:
            tag = {"type": _TYPE_BY_CLASS[name]} if name in _TYPE_BY_CLASS else {}
            return tag | migrate(fields)
        case {"array": name}:
            return name
        case {"texts": pairs}:
            return dict(pairs)
        case {"objects": labels}:
            return labels
        case {"float": "nan"}:
            return None
        case dict():
            return {_NEW_KEYS.get(key, key): migrate(value) for key, value in header.items()}
        case list():
            return [migrate(item) for item in header]
    return header
