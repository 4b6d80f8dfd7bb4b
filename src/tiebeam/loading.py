"""Opening a model file of either job."""

from typing import TYPE_CHECKING

from tiebeam.errors import ModelFileError
from tiebeam.io.atomic import PathLike
from tiebeam.io.model_file.archive import StoredModel, read_model

if TYPE_CHECKING:
    from tiebeam.diagnosis.estimator import DamageClassifier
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
    from tiebeam.diagnosis.estimator import DamageClassifier

    return DamageClassifier.from_stored(stored)


def describe(path: PathLike) -> list[tuple[str, str]]:
    """Labelled facts about a model file."""
    from tiebeam.diagnosis.schema import DIAGNOSIS_FILE
    from tiebeam.sensing.schema import SENSOR_FILE

    stored = read_model(path)
    model = (SENSOR_FILE if _is_sensor(stored) else DIAGNOSIS_FILE).from_stored(stored)
    written = f"tiebeam {stored.package_version}, model format {stored.format_version}"
    return [*model.describe(), ("Written by", written)]
