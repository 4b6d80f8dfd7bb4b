"""From past spectra to a validated model."""

from dataclasses import replace
from numbers import Integral

import numpy as np

from tiebeam.data.channel import name_key
from tiebeam.data.spectra import Spectra
from tiebeam.errors import DataError, SettingsError, list_names
from tiebeam.option_names import option
from tiebeam.parallel.threads import one_blas_thread
from tiebeam.progress import task
from tiebeam.sensing.alignment import on_model_channels, on_model_lines
from tiebeam.sensing.checks.past_phases import check_outputs_respond
from tiebeam.sensing.checks.past_records import screened
from tiebeam.sensing.checks.relations import HeldOut, Relations, distance_by_line
from tiebeam.sensing.loads.new_patterns import new_pattern_error_db
from tiebeam.sensing.loads.with_frfs import frf_records, relations_with_frfs
from tiebeam.sensing.methods.auto import Auto
from tiebeam.sensing.methods.base import Fit, Method
from tiebeam.sensing.methods.sister import Sister
from tiebeam.sensing.methods.table import METHODS, find_method
from tiebeam.sensing.methods.transmissibility import Transmissibility, TransmissibilityPredictor
from tiebeam.sensing.model import SensorModel, Validated
from tiebeam.sensing.results.bands import Bands
from tiebeam.sensing.schema import SENSOR_FILE
from tiebeam.sensing.training.duplicate_records import fingerprints, originals
from tiebeam.sensing.training.folds import MIN_GROUPS, check_groups
from tiebeam.sensing.training.history import History, InputSpectra
from tiebeam.sensing.training.roles import Names, Roles, as_names


def fit_model(
    spectra: Spectra | None,
    outputs: Names = (),
    inputs: Names | None = None,
    loads: Names = (),
    *,
    method: str = "auto",
    seed: int = 0,
    sister: SensorModel | None = None,
    frfs: Spectra | None = None,
) -> SensorModel:
    """Fit `method`. With a `sister`, start from her model, whose channels are then the default.

    `frfs` are those of `Frfs.to_spectra`. They can stand in for the history, or add to it.
    """
    chosen = find_method(method)
    if method != "auto" and (start := "from" if sister else "frf" if frfs else None):
        raise SettingsError(
            f"{option(start)} works with the method auto. Leave out {option('method')}."
        )
    if spectra is None:
        if frfs is None or sister is not None:
            raise SettingsError(f"Give past records to learn from, or {option('frf')} alone.")
        frfs = frfs.facing(as_names(outputs) + as_names(inputs))
        roles = Roles.assign(frfs, outputs, inputs, loads)
        return _from_frfs(frfs, roles, seed)
    if sister is not None:
        outputs, inputs = _sister_channels(sister, outputs, inputs)
        spectra, chosen = _as_her_sister(sister, spectra)
    spectra = spectra.facing(as_names(outputs) + as_names(inputs) + as_names(loads))
    roles = Roles.assign(spectra, outputs, inputs, loads)
    if sister is not None:
        _refuse_her_records(sister, spectra, roles)
    with one_blas_thread():
        spectra, faults = screened(spectra, roles.responses)
    model = fit_method(spectra, roles, chosen, method, seed, frfs)
    left_out = "; ".join(f"{record}, where {fault}" for record, fault in faults.items())
    return replace(model, choices={"left out": left_out, **model.choices}) if faults else model


def _as_her_sister(sister: SensorModel, spectra: Spectra) -> tuple[Spectra, Method]:
    if sister.from_psds is None:
        raise SettingsError(
            f"The model given with {option('from')} learned from fewer than {MIN_GROUPS} groups "
            "of records, so it has nothing to hand on. Fit without it."
        )
    moved, _ = on_model_lines(spectra, sister)
    if len(moved.frequency_hz) < len(sister.frequency_hz):
        raise DataError(
            f"{spectra.source} covers only a part of the band of the model given with "
            f"{option('from')}. Give records of the whole band, or fit without it."
        )
    method = Sister(sister.from_psds.predictor, sister.frequency_hz)
    return on_model_channels(moved, sister.inputs + sister.outputs), method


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


@one_blas_thread()
def fit_method(
    spectra: Spectra,
    roles: Roles,
    method: Method,
    name: str,
    seed: int,
    frfs: Spectra | None = None,
) -> SensorModel:
    """On records that have been screened."""
    history = History.of(spectra, roles)
    check_outputs_respond(history, spectra.source)
    has_phases = spectra.cross is not None and isinstance(method, Auto | Transmissibility)
    if history.group_count < MIN_GROUPS and (has_phases or frfs is not None):
        model = _linear_model(spectra, roles, history, name, seed, None, frfs)
    else:
        check_groups(spectra)
        model = _learned_model(spectra, roles, history, method, name, seed, frfs)
    SENSOR_FILE.to_stored(model)  # A diverged fit fails here, rather than when it is saved or used.
    return model


def _learned_model(
    spectra: Spectra,
    roles: Roles,
    history: History,
    method: Method,
    name: str,
    seed: int,
    frfs: Spectra | None,
) -> SensorModel:
    if lacking := method.lacks(history):
        raise DataError(
            f"{spectra.source}: the method '{name}' needs {lacking}. Give those, or choose "
            f"another {option('method')}."
        )
    fit = method.fit(history, _checked_seed(seed))
    phased = any(isinstance(part, TransmissibilityPredictor) for part in fit.predictor.parts())
    if not phased:
        spectra = replace(spectra, cross=None)
        history = replace(history, readings=InputSpectra(history.readings.db), output_cross=None)
    with task("Calibrating the bands and the record check"):
        past = HeldOut.of(history)
        model = _linear_model(spectra, roles, history, name, seed, past, frfs)
        limits = model.relations.level_limits
        assert limits is not None
        novelties = np.stack([distance_by_line(e, limits) for e in past.levels], axis=1)

        def validated(fit: Fit) -> Validated:
            bands = Bands.fit(history, fit.held_out_db, novelties)
            return Validated(fit.predictor, bands, history.rms_error_db(fit.held_out_db))

        stand_in = (fit.without_cross or METHODS["ridge"].fit(history, seed)) if phased else fit
        blends = isinstance(method, Auto | Sister | Transmissibility)
        return replace(
            model,
            choices={**fit.choices, **model.choices},
            steps=fit.steps,
            effort=fit.effort,
            from_psds=validated(stand_in),
            from_cross=validated(fit) if phased else None,
            blends_by_record=blends,
            new_pattern_error_db=new_pattern_error_db(history) if blends else None,
        )


def _checked_seed(seed: int) -> int:
    if not isinstance(seed, Integral) or seed < 0:
        raise SettingsError(f"The seed must be a whole number from 0 up, not {seed!r}.")
    return int(seed)


def _linear_model(
    spectra: Spectra,
    roles: Roles,
    history: History,
    name: str,
    seed: int,
    past: HeldOut | None,
    frfs: Spectra | None,
) -> SensorModel:
    """The model without its learned predictors."""
    if frfs is None:
        relations, choices = Relations.fit(history, past), {}
    else:
        relations = relations_with_frfs(spectra, history, past, frfs)
        choices = {"FRFs": f"from {len(frfs.records)} loads"}
    measured = bool(history.is_measured.all())
    return SensorModel(
        method=name,
        seed=_checked_seed(seed),
        inputs=history.inputs,
        outputs=history.outputs,
        loads=tuple(spectra.channels[n].name for n in roles.loads),
        frequency_hz=spectra.frequency_hz,
        welch=spectra.welch,
        record_count=history.record_count * measured,
        group_count=history.group_count * measured,
        pattern_count=history.pattern_count * measured,
        choices=choices,
        steps=0,
        effort=None,
        from_psds=None,
        from_cross=None,
        relations=relations,
        blends_by_record=True,
        new_pattern_error_db=None,
        silent_outputs=history.silent_outputs,
        silent_inputs=history.silent_inputs,
        fingerprints=fingerprints(spectra, roles.responses),
    )


def _from_frfs(frfs: Spectra, roles: Roles, seed: int) -> SensorModel:
    records = frf_records(frfs, [frfs.channels[n].name for n in roles.responses])
    roles = Roles.in_order(len(roles.inputs), len(roles.outputs))
    history = History.of(records, roles, len(records.records))
    model = _linear_model(records, roles, history, "auto", seed, None, None)
    return replace(model, choices={"FRFs": f"from {len(frfs.records)} loads"})
