"""What a user chooses for a fit."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral, Real

from tiebeam.errors import SettingsError

_RANGES = {"seed": (0, 2**32 - 1), "members": (1, 100), "steps": (10, 200_000)}


@dataclass(frozen=True, kw_only=True)
class Settings:
    method: str = "auto"
    seed: int = 0
    members: int = 5  # networks in the ensemble
    steps: int = 3000  # for each network
    adversarial_weight: float | None = None  # None leaves it to the method
    environment: tuple[str, ...] = ()  # columns whose effect is removed

    def __post_init__(self) -> None:
        for name, (low, high) in _RANGES.items():
            value = getattr(self, name)
            if not isinstance(value, Integral) or not low <= int(value) <= high:
                raise SettingsError(
                    f"{name} is {value!r}. Give a whole number from {low} to {high}."
                )
        weight: object = self.adversarial_weight
        if weight is not None and not (isinstance(weight, Real) and 0 <= float(weight) <= 100):
            raise SettingsError(f"The adversarial weight is {weight!r}. Give 0 to 100.")


def environment_names(given: Sequence[str] | None) -> tuple[str, ...]:
    """A lone name is a list of one, not a list of letters."""
    return () if given is None else (given,) if isinstance(given, str) else tuple(map(str, given))
