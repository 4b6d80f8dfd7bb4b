"""From past spectra to a validated model."""

from numbers import Integral

from tiebeam.data.channel import name_key
from tiebeam.data.spectra import Spectra
from tiebeam.errors import DataError, SettingsError, list_names
from tiebeam.option_names import option
from tiebeam.progress import task
from tiebeam.sensing.alignment import in_units_of, on_model_lines
from tiebeam.sensing.checks.normal_range import NormalRange
from tiebeam.sensing.checks.past_records import screened
from tiebeam.sensing.checks.phases import Phases
from tiebeam.sensing.methods.base import Fit, Method
from tiebeam.sensing.methods.sister import Sister
from tiebeam.sensing.methods.table import METHODS, find_method
from tiebeam.sensing.methods.transmissibility import TransmissibilityPredictor
from tiebeam.sensing.model import SensorModel, Validated
from tiebeam.sensing.results.bands import Bands
from tiebeam.sensing.schema import SENSOR_FILE
from tiebeam.sensing.training.duplicate_records import fingerprints, originals
from tiebeam.sensing.training.history import History
from tiebeam.sensing.training.roles import Names, Roles, as_names


def fit_model(
    spectra: Spectra,
    outputs: Names = (),
    inputs: Names | None = None,
    loads: Names = (),
    *,
    method: str = "auto",
    seed: int = 0,
    sister: SensorModel | None = None,
) -> SensorModel:
    """Fit `method`. With a `sister`, start from her model, whose channels are then the default."""
    chosen = find_method(method)
    if sister is not None:
        if method != "auto":
            raise SettingsError(
                f"{option('from')} adapts a model with the method auto. Leave out "
                f"{option('method')}."
            )
        outputs, inputs = _sister_channels(sister, outputs, inputs)
        spectra = in_units_of(on_model_lines(spectra, sister), sister.inputs + sister.outputs)
        chosen = Sister(sister.from_psds.predictor, sister.frequency_hz)
    roles = Roles.assign(spectra, outputs, inputs, loads)
    if sister is not None:
        _refuse_her_records(sister, spectra, roles)
    return fit_method(spectra, roles, chosen, method, seed)


def _refuse_her_records(sister: SensorModel, spectra: Spectra, roles: Roles) -> None:
    """Her predictions of these records set the band, so she must never have seen them."""
    matches = originals(fingerprints(spectra, roles.responses), sister.fingerprints)
    if seen := [record for record, match in zip(spectra.records, matches, strict=True) if match]:
        raise DataError(
            f"{spectra.source}: the model given with {option('from')} was fitted on "
            f"{list_names(seen)} too. Give only new records, or fit on all of them without "
            f"{option('from')}."
        )


def _sister_channels(
    sister: SensorModel, outputs: Names, inputs: Names | None
) -> tuple[list[str], list[str]]:
    hers = [channel.name for channel in sister.outputs], [channel.name for channel in sister.inputs]
    for role, given, names in zip(("outputs", "inputs"), (outputs, inputs), hers, strict=True):
        if set(map(name_key, as_names(given) or names)) != set(map(name_key, names)):
            raise SettingsError(
                f"The model given with {option('from')} has the {role} {list_names(names)}. "
                f"Leave out {option(role)}, or fit without {option('from')}."
            )
    return hers


def fit_method(spectra: Spectra, roles: Roles, method: Method, name: str, seed: int) -> SensorModel:
    if not isinstance(seed, Integral) or seed < 0:
        raise SettingsError(f"The seed must be a whole number from 0 up, not {seed!r}.")
    spectra, faults = screened(spectra, roles.responses)
    left_out = "; ".join(f"{record}, where {fault}" for record, fault in faults.items())
    history = History.of(spectra, roles)
    if lacking := method.lacks(history):
        raise DataError(
            f"{spectra.source}: the method '{name}' needs {lacking}. Give those, or choose "
            f"another {option('method')}."
        )
    fit = method.fit(history, seed)
    phased = any(isinstance(part, TransmissibilityPredictor) for part in fit.predictor.parts())
    with task("Calibrating the bands and the record check"):
        normal, novelty = NormalRange.fit(history)

        def validated(fit: Fit) -> Validated:
            bands = Bands.fit(history, fit.held_out_db, novelty)
            return Validated(fit.predictor, bands, history.rms_error_db(fit.held_out_db))

        stand_in = (fit.without_cross or METHODS["ridge"].fit(history, seed)) if phased else fit
        model = SensorModel(
            method=name,
            seed=int(seed),
            inputs=history.inputs,
            outputs=history.outputs,
            loads=tuple(spectra.channels[n].name for n in roles.loads),
            frequency_hz=spectra.frequency_hz,
            welch=spectra.welch,
            record_count=history.record_count,
            group_count=history.group_count,
            choices={"left out": left_out, **fit.choices} if left_out else fit.choices,
            steps=fit.steps,
            effort=fit.effort,
            from_psds=validated(stand_in),
            from_cross=validated(fit) if phased else None,
            normal=normal,
            phases=Phases.fit(history) if phased else None,
            silent_outputs=history.silent_outputs,
            silent_inputs=history.silent_inputs,
            fingerprints=fingerprints(spectra, roles.responses),
        )
    SENSOR_FILE.to_stored(model)  # A diverged fit fails here, rather than when it is saved or used.
    return model
