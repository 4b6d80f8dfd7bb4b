"""One record's predicted outputs, with their uncertainty."""

from dataclasses import dataclass

from tiebeam.spectral.arrays import Floats

REACH_90 = 1.645  # standard deviations that hold 90% of a Gaussian


@dataclass(frozen=True, eq=False)
class Estimate:
    db: Floats  # (line, output)
    deviation_db: Floats  # (line, output): the standard deviation of its error
