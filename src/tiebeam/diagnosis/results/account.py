"""What a fit did and saw, kept in the model for `inspect` and for reports."""

from dataclasses import dataclass

from tiebeam.diagnosis.arrays import Floats, Integers
from tiebeam.diagnosis.results.scores import Scores


@dataclass(frozen=True, eq=False)
class Account:
    """What the method chose."""

    alignment: str
    adversarial_weight: float = 0.0
    conditioning: str = "none"  # what the adversary knows of the classes
    reasons: tuple[str, ...] = ()  # whole sentences, in plain words
    shares: Floats | None = None  # (class,): the target's, where the method estimates them
    cautions: tuple[str, ...] = ()  # doubts about the whole fit, repeated with every diagnosis
    is_adrift: bool = False  # the target is so unlike the source that a shift may pass for damage


@dataclass(frozen=True, eq=False)
class FeatureMap:
    """A few hundred rows of each structure on their first two principal axes."""

    source_classes: Integers  # (row,)
    target_classes: Integers  # (row,): as diagnosed
    source_before: Floats  # (row, 2): the readings, on the source's scale
    target_before: Floats
    source_after: Floats  # (row, 2): the features that the network learned
    target_after: Floats


@dataclass(frozen=True, eq=False)
class TrainingRecord:
    source_rows: int
    target_rows: int
    healthy_rows: int
    curve_steps: Integers  # (point,)
    label_loss: Floats  # (member, point)
    domain_loss: Floats  # (member, point); 2 ln 2 where the structures can't be told apart
    held_out: Scores | None  # on source rows, each judged by a member that never saw its group
    feature_map: FeatureMap
