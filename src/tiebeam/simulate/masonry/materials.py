"""The materials of a wall, and how they scatter from run to run."""

from typing import Annotated, Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import AfterValidator, Field, PositiveFloat, model_validator

from tiebeam.simulate.description import Description

Scatter = Annotated[float, Field(ge=0, le=0.5)]
"""A coefficient of variation."""

_MOST_DEVIATIONS = 2.5  # the far tails of a lognormal are materials that nobody builds with


def lognormal_factors(scatter: float, normal_draws: NDArray[np.float64]) -> NDArray[np.float64]:
    """Turn standard normal draws into factors of mean 1 and coefficient of variation `scatter`."""
    variance = np.log1p(scatter**2)
    deviations = np.clip(normal_draws, -_MOST_DEVIATIONS, _MOST_DEVIATIONS)
    factors: NDArray[np.float64] = np.exp(np.sqrt(variance) * deviations - variance / 2)
    return factors


class Uncertain(Description):
    """A value that each run draws anew: `{ mean = 1e5, scatter = 0.2 }`, or a plain number."""

    mean: Annotated[float, Field(ge=0, le=1e15)]
    scatter: Scatter = 0.0

    @model_validator(mode="before")
    @classmethod
    def _accept_number(cls, value: Any) -> Any:
        return value if isinstance(value, dict | Uncertain) else {"mean": value}

    def draw(self, random: np.random.Generator | None) -> float:
        """One run's value; the mean if there is no generator."""
        if random is None:
            return self.mean
        return self.mean * float(lognormal_factors(self.scatter, random.standard_normal(1))[0])


def _stiff_enough(value: Uncertain) -> Uncertain:
    if value.mean < 1e7:
        raise ValueError(f"{value.mean:g} is far too soft. Check the units: 8000 MPa is 8e9 Pa")
    return value


def _above_zero(value: Uncertain) -> Uncertain:
    if value.mean < 1e-6:
        raise ValueError(f"it is {value.mean:g}, and must be at least 1e-6")
    return value


Positive = Annotated[Uncertain, AfterValidator(_above_zero)]
Stiffness = Annotated[Uncertain, AfterValidator(_stiff_enough)]
PoissonRatio = Annotated[float, Field(ge=0, lt=0.5)]


class Bricks(Description):
    """Elastic units that can split on vertical planes. Their size includes one joint."""

    length_m: PositiveFloat = 0.26
    height_m: PositiveFloat = 0.065
    youngs_modulus_pa: Stiffness = Uncertain(mean=8e9)
    poisson_ratio: PoissonRatio = 0.15
    unit_weight_n_per_m3: PositiveFloat = 18e3
    tensile_strength_pa: Positive = Uncertain(mean=0.64e6)  # as [masonry] has it at 20 MPa
    fracture_energy_n_per_m: Positive = Uncertain(mean=30.0)
    split_planes: Literal["middle", "quarters"] | None = None  # by default, where it matters


class Joints(Description):
    """Mortar joints, as interfaces of no thickness."""

    normal_stiffness_pa_per_m: Stiffness = Uncertain(mean=100e9)
    shear_stiffness_pa_per_m: Stiffness = Uncertain(mean=43e9)
    tensile_strength_pa: Positive = Uncertain(mean=0.10e6)
    cohesion_pa: Positive = Uncertain(mean=0.14e6)
    friction: Positive = Uncertain(mean=0.7)
    tensile_fracture_energy_n_per_m: Positive = Uncertain(mean=8.0)
    shear_fracture_energy_n_per_m: Positive = Uncertain(mean=40.0)
    compressive_strength_pa: Positive = Uncertain(mean=7e6)
    crushing_energy_n_per_m: Positive = Uncertain(mean=10e3)
    scatter_between_joints: Scatter = 0.0

    @model_validator(mode="after")
    def _check_softening(self) -> Self:
        modes = (
            ("tensile", self.tensile_strength_pa, self.normal_stiffness_pa_per_m),
            ("shear", self.cohesion_pa, self.shear_stiffness_pa_per_m),
        )
        for mode, strength, stiffness in modes:
            key = f"{mode}_fracture_energy_n_per_m"
            if getattr(self, key).mean <= (stored := strength.mean**2 / (2 * stiffness.mean)):
                raise ValueError(
                    f"{key} must exceed the {stored:.3g} N/m that the joint stores before it "
                    "cracks. Check the units: 0.01 N/mm is 10 N/m"
                )
        return self


class Members(Description):
    """The elastic material of lintels and ring beams."""

    youngs_modulus_pa: Stiffness = Uncertain(mean=20e9)
    poisson_ratio: PoissonRatio = 0.2
    unit_weight_n_per_m3: PositiveFloat = 25e3
