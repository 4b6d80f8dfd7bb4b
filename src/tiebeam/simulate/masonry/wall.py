"""The description of a wall: geometry, loads, materials, sensors and damage classes.

x runs to the right and y upward from the wall's lower left corner.
"""

from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import (
    Field,
    PositiveFloat,
    SerializerFunctionWrapHandler,
    model_serializer,
    model_validator,
)

from tiebeam.errors import SettingsError
from tiebeam.simulate.description import ContradictionError, Description, list_mistakes
from tiebeam.simulate.masonry.layout import lay_parts
from tiebeam.simulate.masonry.loading import Loading, Settlement, Share
from tiebeam.simulate.masonry.materials import Bricks, Joints, Members
from tiebeam.simulate.masonry.mistakes import contradictions, wrong_size
from tiebeam.simulate.masonry.parts import Floor, Rectangle, RingBeam, Top
from tiebeam.simulate.masonry.placement import misplaced_sensors
from tiebeam.simulate.masonry.plausibility import implausible_values
from tiebeam.simulate.masonry.sensors import CrackMeters, Frequencies, SmartBricks, Tiltmeters
from tiebeam.simulate.masonry.splitting import bricks_crack_first
from tiebeam.simulate.masonry.survey import DERIVED_KEYS, Masonry
from tiebeam.simulate.salvage import if_known

CLASSES = ("undamaged", "slight", "moderate", "severe")
_FEW = Field(max_length=100)


class Thresholds(Description):
    """The share of the monitored region's bond that is lost where each class begins."""

    slight: Share = 0.002
    moderate: Share = 0.02
    severe: Share = 0.10

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if not self.slight < self.moderate < self.severe:
            raise ValueError("the thresholds must rise from slight to moderate to severe")
        return self

    def grade(self, damage: float | NDArray[np.float64]) -> NDArray[np.intp]:
        """The position in `CLASSES` of each damage measure."""
        onsets = [self.slight, self.moderate, self.severe]
        return np.asarray(np.searchsorted(onsets, damage, side="right"))


class Wall(Description):
    """A wall and what is done to it. Read one with `Wall.read(path)`."""

    name: Annotated[str, Field(pattern=r"^\w[\w .-]{0,39}$")] = "wall"
    length_m: PositiveFloat
    height_m: PositiveFloat
    thickness_m: Annotated[float, Field(ge=0.01, le=10)]
    bond: Literal["gothic", "running", "english"]
    mesh_refinement: Annotated[int, Field(ge=1, le=16)] = 1
    openings: Annotated[tuple[Rectangle, ...], _FEW] = ()
    lintels: Annotated[tuple[Rectangle, ...], _FEW] = ()
    ring_beams: Annotated[tuple[RingBeam, ...], _FEW] = ()
    floors: Annotated[tuple[Floor, ...], _FEW] = ()
    top: Top = Top()
    loading: Loading
    settlement: Settlement | None = None
    masonry: Masonry | None = None
    bricks: Bricks = Bricks()
    joints: Joints = Joints()
    members: Members = Members()
    monitored_region: Rectangle
    smart_bricks: SmartBricks | None = None
    crack_meters: CrackMeters | None = None
    tiltmeters: Tiltmeters | None = None
    frequencies: Frequencies | None = None
    thresholds: Thresholds = Thresholds()

    def changed(self, **changes: Any) -> "Wall":
        """A checked copy. A dict changes keys of a table: `wall.changed(loading={"steps": 9})`."""
        keys = self.model_dump()
        if changes.get("masonry"):
            keys = _without_derived(keys)
        for key, value in changes.items():
            is_table = isinstance(value, dict) and isinstance(keys.get(key), dict)
            keys[key] = keys[key] | value if is_table else value
        return Wall.model_validate(keys)

    def named_members(self) -> Iterator[tuple[str, Rectangle]]:
        """The lintels and ring beams, each with its key in the description."""
        yield from ((f"lintels[{i}]", lintel) for i, lintel in enumerate(self.lintels, 1))
        for i, beam in enumerate(self.ring_beams, 1):
            yield f"ring_beams[{i}]", beam.across(self.length_m)

    def named_openings(self) -> Iterator[tuple[str, Rectangle]]:
        return ((f"openings[{i}]", opening) for i, opening in enumerate(self.openings, 1))

    @property
    def splits_at_quarters(self) -> bool:
        """Whether a brick can split in line with every head joint, and not only at mid-length."""
        if self.bricks.split_planes:
            return self.bricks.split_planes == "quarters"
        return bool(self.masonry) or bricks_crack_first(self)

    def materials(self, random: np.random.Generator | None = None) -> tuple[Bricks, Joints]:
        """The bricks and joints: as given, or as derived from `masonry`."""
        if self.masonry:
            return self.masonry.derive(self.bricks, self.joints, random)
        return self.bricks, self.joints

    def mistakes(self) -> list[str]:
        found = [*contradictions(self), *implausible_values(self)]
        with if_known():
            if not wrong_size(self):
                found += misplaced_sensors(self, *lay_parts(self))
        return found

    def check(self) -> None:
        """Refuse a wall that can be described, but not simulated."""
        if mistakes := self.mistakes():
            raise SettingsError(list_mistakes(f"The wall '{self.name}'", mistakes))

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if found := list(contradictions(self)):
            raise ContradictionError("\n".join(found))
        return self

    @model_serializer(mode="wrap")
    def _dump_what_applies(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        keys: dict[str, Any] = dump(self)
        return _without_derived(keys) if self.masonry else keys


def _without_derived(keys: dict[str, Any]) -> dict[str, Any]:
    return keys | {
        table: {key: value for key, value in keys[table].items() if key not in derived}
        for table, derived in DERIVED_KEYS.items()
        if table in keys
    }
