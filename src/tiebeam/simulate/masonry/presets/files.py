"""The presets, as text to copy and as descriptions."""

from importlib.resources import files

from tiebeam.errors import SettingsError, list_names
from tiebeam.simulate.masonry.wall import Wall

PRESETS = ("panel", "facade")


def preset_text(name: str) -> str:
    """The preset's TOML, with its comments."""
    if name not in PRESETS:
        raise SettingsError(f"There is no wall preset '{name}'. Choose from {list_names(PRESETS)}.")
    return (files(__package__) / f"{name}.toml").read_text(encoding="utf-8")


def preset(name: str) -> Wall:
    return Wall.from_toml(preset_text(name), f"The {name} preset")
