"""Every method by name."""

from tiebeam.diagnosis.methods.auto.method import Auto
from tiebeam.diagnosis.methods.baselines import Coral, HealthyAlign, SourceOnly, Standardize
from tiebeam.diagnosis.methods.dann import Dann
from tiebeam.diagnosis.methods.plan import Method
from tiebeam.errors import SettingsError, list_names

METHODS: dict[str, Method] = {
    method.name: method
    for method in (Auto(), Dann(), SourceOnly(), Standardize(), HealthyAlign(), Coral())
}


def find_method(name: str) -> Method:
    if name not in METHODS:
        raise SettingsError(f"There is no method '{name}'. Choose one of {list_names(METHODS)}.")
    return METHODS[name]
