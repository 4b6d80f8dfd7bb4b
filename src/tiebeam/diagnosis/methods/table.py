"""Every method by name."""

from tiebeam.diagnosis.inputs.classes import Classes
from tiebeam.diagnosis.methods.auto.method import Auto
from tiebeam.diagnosis.methods.baselines import Coral, HealthyAlign, SourceOnly, Standardize
from tiebeam.diagnosis.methods.dann import Dann
from tiebeam.diagnosis.methods.plan import Method
from tiebeam.errors import SettingsError, list_names
from tiebeam.option_names import option

METHODS: dict[str, Method] = {
    method.name: method
    for method in (Auto(), Dann(), SourceOnly(), Standardize(), HealthyAlign(), Coral())
}


def find_method(name: str) -> Method:
    if name not in METHODS:
        raise SettingsError(f"There is no method '{name}'. Choose one of {list_names(METHODS)}.")
    return METHODS[name]


def check_request(method: Method, classes: Classes, target: object, healthy: object) -> None:
    """Refuse a method that lacks what it needs. `target` and `healthy` are None if not given."""
    if method.needs_healthy and healthy is None:
        raise SettingsError(
            f"The method '{method.name}' needs readings of the target that are known to be "
            f"healthy. Give them with {option('healthy')}."
        )
    if method.needs_target and target is None:
        raise SettingsError(
            f"The method '{method.name}' needs readings of the target. "
            f"Give them with {option('target')}."
        )
    if healthy is not None and not classes.has_healthy:
        raise SettingsError(
            f"Healthy readings were given, but the classes are {classes.describe()}. "
            f"List them from healthy to worst with {option('classes')}."
        )
