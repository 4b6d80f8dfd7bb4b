"""Opening a model file of either job."""

from typing import TYPE_CHECKING

from tiebeam.errors import ModelFileError
from tiebeam.io.archive import StoredModel, damage_reported, read_model
from tiebeam.io.atomic import PathLike

if TYPE_CHECKING:
    from tiebeam.diagnosis.classifier import DamageClassifier
    from tiebeam.sensing.estimator import VirtualSensor


def _is_sensor(stored: StoredModel) -> bool:
    if stored.kind not in ("sense", "diagnose"):
        raise ModelFileError(
            f"{stored.source} holds a model of the unknown kind '{stored.kind}'. Upgrade tiebeam."
        )
    return stored.kind == "sense"


def load(path: PathLike) -> "VirtualSensor | DamageClassifier":
    """The fitted estimator in a model file. Loading runs no code from the file."""
    stored = read_model(path)
    if _is_sensor(stored):
        from tiebeam.sensing.estimator import VirtualSensor

        return VirtualSensor.from_stored(stored)
    from tiebeam.diagnosis.classifier import DamageClassifier

    return DamageClassifier.from_stored(stored)


def describe(path: PathLike) -> list[tuple[str, str]]:
    """Labelled facts about a model file."""
    from tiebeam.diagnosis.model import DiagnosisModel
    from tiebeam.sensing.storage import from_stored

    stored = read_model(path)
    model = from_stored(stored) if _is_sensor(stored) else DiagnosisModel.from_stored(stored)
    written = f"tiebeam {stored.package_version}, model format {stored.format_version}"
    with damage_reported(stored.source):
        return [*model.describe(), ("Written by", written)]
