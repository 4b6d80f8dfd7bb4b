"""The sensing methods by name."""

from tiebeam.errors import SettingsError, list_names
from tiebeam.sensing.methods.auto import Auto
from tiebeam.sensing.methods.base import Method
from tiebeam.sensing.methods.frf import Frf
from tiebeam.sensing.methods.linear import Linear
from tiebeam.sensing.methods.networks.method import Networks
from tiebeam.sensing.methods.power_sum import PowerSum
from tiebeam.sensing.methods.ridge import Ridge
from tiebeam.sensing.methods.transmissibility import Transmissibility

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


def find_method(name: str) -> Method:
    if name not in METHODS:
        raise SettingsError(f"There is no method '{name}'. Choose from {list_names(METHODS)}.")
    return METHODS[name]
