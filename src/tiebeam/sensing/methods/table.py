"""The sensing methods by name, and the predictors that a model file may hold."""

from tiebeam.errors import SettingsError, list_names
from tiebeam.sensing.blend import Blend
from tiebeam.sensing.methods.auto import Auto
from tiebeam.sensing.methods.base import Method
from tiebeam.sensing.methods.frf import Frf, FrfPredictor
from tiebeam.sensing.methods.linear import Linear, LinearPredictor
from tiebeam.sensing.methods.networks import NetworkPredictor, Networks
from tiebeam.sensing.methods.power_sum import PowerSum, PowerSumPredictor
from tiebeam.sensing.methods.ridge import Ridge, RidgePredictor
from tiebeam.sensing.methods.transmissibility import Transmissibility, TransmissibilityPredictor

METHODS: dict[str, Method] = {
    "auto": Auto(),
    "transfer": Networks(transfer=True, steps=20),
    "independent": Networks(transfer=False, steps=300),
    "linear": Linear(),
    "frf": Frf(),
    "ridge": Ridge(),
    "power-sum": PowerSum(),
    "transmissibility": Transmissibility(),
}

PREDICTORS = (
    Blend,
    FrfPredictor,
    LinearPredictor,
    NetworkPredictor,
    PowerSumPredictor,
    RidgePredictor,
    TransmissibilityPredictor,
)


def find_method(name: str) -> Method:
    if name not in METHODS:
        raise SettingsError(f"There is no method '{name}'. Choose from {list_names(METHODS)}.")
    return METHODS[name]
