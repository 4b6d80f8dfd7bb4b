"""The shell, its sensors and loads, and how they are measured. default.toml explains each key."""

from collections import Counter
from importlib.resources import files
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from tiebeam.data.channel import Channel, name_key
from tiebeam.errors import list_names
from tiebeam.io.tables.headings import role_of
from tiebeam.simulate.description import Description


def _check_name(name: str) -> str:
    if name != name.strip() or not name.isprintable() or set(name) & set(",[]"):
        raise ValueError("a name can't hold commas, square brackets, control codes or outer spaces")
    if role_of(Channel(name)):
        raise ValueError(f"'{name}' names a column of the tables, so choose another name")
    return name


Name = Annotated[str, Field(min_length=1, max_length=80), AfterValidator(_check_name)]
# The supported ends don't move, so a sensor or a shaker there would be idle.
ShareOfLength = Annotated[float, Field(gt=0, lt=1)]
Angle = Annotated[float, Field(ge=-360, le=360)]
LoadLevel = Annotated[float, Field(ge=1e-9, le=1e9)]


class CylindricalShell(Description):
    """A thin, uniform, simply supported cylinder. The radius is that of the mid-surface."""

    radius_m: float = Field(default=0.25, ge=1e-4, le=1e4)
    length_m: float = Field(default=1.0, ge=1e-4, le=1e4)
    thickness_m: float = Field(default=0.004, ge=1e-6)
    youngs_modulus_pa: float = Field(default=210e9, ge=1e6, le=1e13)
    poisson_ratio: float = Field(default=0.3, ge=0, lt=0.5)
    density_kg_m3: float = Field(default=7850.0, ge=10, le=1e5)
    damping_ratio: float = Field(default=0.01, ge=1e-5, le=0.5)

    @model_validator(mode="after")
    def _check_thin(self) -> Self:
        limit_m = min(self.radius_m, self.length_m) / 10
        if self.thickness_m > limit_m:
            raise ValueError(
                f"thickness_m is {self.thickness_m:g}, but thin-shell theory needs at most a "
                f"tenth of the radius and of the length, here {limit_m:g} m"
            )
        return self


class Point(Description):
    """An accelerometer that reads the outward radial direction."""

    name: Name
    x_over_length: ShareOfLength
    angle_deg: Angle


class Force(Description):
    """A shaker that pushes radially outward at one point."""

    kind: Literal["force"] = "force"
    name: Name
    x_over_length: ShareOfLength
    angle_deg: Angle
    rms_n: LoadLevel = 2.0


class Pressure(Description):
    """A plane sound wave, arriving from `angle_deg` and travelling at `incidence_deg` to the axis.

    Its channel is the incident pressure, as a microphone would read it without the shell.
    """

    kind: Literal["pressure"] = "pressure"
    name: Name
    angle_deg: Angle = 0.0
    incidence_deg: float = Field(default=60.0, ge=1, le=179)
    rms_pa: LoadLevel = 20.0
    sound_speed_m_s: float = Field(default=343.0, ge=10, le=1e4)


class Measurement(Description):
    """Evenly spaced lines from 0 Hz, their averaging, and the sensors' noise."""

    max_frequency_hz: float = Field(default=3200.0, ge=1e-3, le=1e7)
    lines: int = Field(default=1601, ge=11, le=65_537)
    averages: int = Field(default=40, ge=1, le=1_000_000)
    noise_ratio: float = Field(default=0.01, ge=0, le=100)

    @property
    def resolution_hz(self) -> float:
        return self.max_frequency_hz / (self.lines - 1)


class Variation(Description):
    """What changes from one record to the next."""

    level_range_db: float = Field(default=10.0, ge=0, le=60)
    shape_db: float = Field(default=4.0, ge=0, le=20)
    drift_ratio: float = Field(default=0.003, ge=0, le=0.1)


# Irregular places, so that no family of modes has a node at all of them.
_POINTS = tuple(
    Point(name=f"p{number}", x_over_length=x, angle_deg=angle)
    for number, (x, angle) in enumerate(
        [
            (0.13, 17.0),
            (0.22, 154.0),
            (0.34, 292.0),
            (0.43, 69.0),
            (0.56, 207.0),
            (0.69, 344.0),
            (0.87, 122.0),
            (0.47, 259.0),
            (0.78, 37.0),
        ],
        start=1,
    )
)
_LOADS = (
    Pressure(name="pressure"),
    Force(name="shaker1", x_over_length=0.29, angle_deg=101.0),
    Force(name="shaker2", x_over_length=0.62, angle_deg=233.0),
)


class ShellDescription(Description):
    """A simulated test campaign. Anything left out keeps its built-in value."""

    shell: CylindricalShell = CylindricalShell()
    measurement: Measurement = Measurement()
    variation: Variation = Variation()
    points: tuple[Point, ...] = Field(default=_POINTS, min_length=1, max_length=256)
    loads: tuple[Annotated[Force | Pressure, Field(discriminator="kind")], ...] = Field(
        default=_LOADS, min_length=1, max_length=32
    )

    @property
    def point_names(self) -> tuple[str, ...]:
        return tuple(point.name for point in self.points)

    @property
    def load_names(self) -> tuple[str, ...]:
        return tuple(load.name for load in self.loads)

    @model_validator(mode="after")
    def _check_names_differ(self) -> Self:
        counts = Counter(map(name_key, self.point_names + self.load_names))
        if repeated := [name for name, count in counts.items() if count > 1]:
            raise ValueError(
                f"more than one point or load is named {list_names(repeated)}, "
                "so give each its own name"
            )
        return self


def default_toml() -> str:
    """The built-in description as commented TOML, to start one's own from."""
    return files("tiebeam.simulate.shell").joinpath("default.toml").read_text(encoding="utf-8")
