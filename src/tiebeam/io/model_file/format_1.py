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
    "monitor": "relations",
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
        case {"class": "SensorModel", "fields": fields}:
            return _sensor_model(migrate(fields))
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


def _sensor_model(model: dict[str, Any]) -> dict[str, Any]:
    """Format 1 kept neither load patterns nor pooled cross-spectra, only a sample of phases."""
    old = model["relations"]
    limits = ("typical_misfit", "misfit_limit", "offset_limit_db", "certainty")
    relations = {key: old[key] for key in ("channel_model", "level_range_db", "roughest_db")}
    relations["level_limits"] = {key: old[key] for key in limits}
    relations["level_limits"]["typical_scatter"] = old["typical_scatter_db"]
    return {key: value for key, value in model.items() if key != "phases"} | {
        "relations": relations | dict.fromkeys(("cross", "cross_limits", "patterns")),
        "blends_by_record": False,
        "pattern_count": None,
        "new_pattern_error_db": None,
    }
