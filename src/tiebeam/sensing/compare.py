"""Scoring methods side by side, on groups of records that they never saw."""

import time
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from tiebeam.data.channel import Channel
from tiebeam.data.spectra import Spectra
from tiebeam.errors import DataError, TiebeamWarning, warn
from tiebeam.parallel import run_tasks
from tiebeam.parallel.threads import one_blas_thread
from tiebeam.sensing.checks.past_records import screened
from tiebeam.sensing.fit import fit_method
from tiebeam.sensing.methods.base import Effort, Method
from tiebeam.sensing.methods.table import METHODS, find_method
from tiebeam.sensing.predict import predict_spectra
from tiebeam.sensing.results.scores import Scores
from tiebeam.sensing.training.duplicate_records import with_copies_grouped
from tiebeam.sensing.training.folds import FOLDS, held_out_folds
from tiebeam.sensing.training.history import History
from tiebeam.sensing.training.roles import Names, Roles, as_names
from tiebeam.spectral.arrays import Flags, Floats, Indices
from tiebeam.spectral.welch import Data, as_spectra

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class MethodResult:
    scores: Scores
    steps: int  # gradient steps behind one model, without its validation and tuning
    seconds: float  # median time of one whole fit, with its validation and tuning
    psd: Floats  # (record, line, output): each record predicted by a model that never saw it
    low: Floats
    high: Floats
    effort: Effort | None  # of the last fold


@dataclass(frozen=True, eq=False, repr=False)
class SensingComparison:
    results: Mapping[str, MethodResult]
    skipped: Mapping[str, str]  # what each method that didn't run would need
    measured: Floats  # (record, line, output)
    frequency_hz: Floats
    inputs: tuple[Channel, ...]
    outputs: tuple[Channel, ...]
    records: tuple[str, ...]
    patterns: int  # distinct patterns of loads; the records of one are held out together
    folds: int
    seed: int

    @property
    def best(self) -> str:
        return min(self.results, key=lambda name: self.results[name].scores.rms_db)

    def to_dict(self) -> dict[str, Any]:
        methods = {
            name: {**asdict(result.scores), "steps": result.steps, "seconds": result.seconds}
            for name, result in self.results.items()
        }
        return {
            "inputs": [channel.name for channel in self.inputs],
            "outputs": [channel.name for channel in self.outputs],
            "records": len(self.records),
            "patterns": self.patterns,
            "folds": self.folds,
            "seed": self.seed,
            "methods": methods,
            "skipped": dict(self.skipped),
        }

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame.from_dict(self.to_dict()["methods"], orient="index").rename_axis(
            "method"
        )

    def __repr__(self) -> str:
        return self.to_frame().round(3).to_string()


def compare_sensing(
    data: Data,
    outputs: Names,
    inputs: Names | None = None,
    loads: Names = (),
    *,
    methods: Sequence[str] | Mapping[str, Method] | None = None,
    folds: int = FOLDS,
    seed: int = 0,
) -> SensingComparison:
    """Score `methods`, or every method that the data allow. Each tunes itself inside each fold."""
    spectra = as_spectra(data).facing(as_names(outputs) + as_names(inputs) + as_names(loads))
    roles = Roles.assign(spectra, outputs, inputs, loads)
    spectra = with_copies_grouped(spectra, roles.responses)
    # For its warnings alone: each fold screens its own history, and every record is scored.
    screened(spectra, roles.responses)
    history = History.of(spectra, roles)
    fold = held_out_folds(spectra, folds, history.pattern)
    if len(set(zip(history.pattern, fold, strict=True))) > history.pattern_count:
        warn(
            f"{spectra.source} has too few load patterns to hold one out: {history.pattern_count}. "
            "The scores are for repeats of those patterns, and say nothing of other loads."
        )
    if not isinstance(methods, Mapping):
        methods = {name: find_method(name) for name in as_names(methods) or METHODS}
    skipped = {name: lack for name, method in methods.items() if (lack := method.lacks(history))}
    if len(skipped) == len(methods):
        needs = "; ".join(f"'{name}' needs {lack}" for name, lack in skipped.items())
        raise DataError(f"{spectra.source} suits none of the chosen methods: {needs}.")
    held_by_fold = [fold == n for n in np.unique(fold)]
    learned_by_fold = [_sound(spectra, roles, ~held) for held in held_by_fold]
    jobs = [
        (name, method, learned, held)
        for name, method in methods.items()
        if name not in skipped
        for learned, held in zip(learned_by_fold, held_by_fold, strict=True)
    ]
    measured = spectra.psd[..., roles.outputs]
    predicted = {name: np.empty((3, *measured.shape)) for name, *_ in jobs}
    costs: dict[str, list[tuple[int, float]]] = {name: [] for name in predicted}
    efforts = {}
    outcomes = run_tasks(partial(_run_fold, spectra, roles, seed), jobs, "Comparing methods")
    for (name, _, _, held), (bands, steps, seconds, effort) in zip(jobs, outcomes, strict=True):
        predicted[name][:, held], efforts[name] = bands, effort
        costs[name].append((steps, seconds))
    results = {}
    for name, (psd, low, high) in predicted.items():
        steps, seconds = np.median(costs[name], axis=0)
        scores = Scores.of(psd, low, high, measured, spectra.frequency_hz)
        results[name] = MethodResult(
            scores, int(steps), float(seconds), psd, low, high, efforts[name]
        )
    return SensingComparison(
        results=results,
        skipped=skipped,
        measured=measured,
        frequency_hz=spectra.frequency_hz,
        inputs=history.inputs,
        outputs=history.outputs,
        records=spectra.records,
        patterns=history.pattern_count,
        folds=len(np.unique(fold)),
        seed=int(seed),
    )


def _sound(spectra: Spectra, roles: Roles, records: Flags) -> Indices:
    """Those of these records that a fit on them would learn from, whatever its method."""
    with warnings.catch_warnings(action="ignore", category=TiebeamWarning), one_blas_thread():
        _, faults = screened(spectra.take_records(np.flatnonzero(records)), roles.responses)
    return np.flatnonzero(records & ~np.isin(spectra.records, list(faults)))


def _run_fold(
    spectra: Spectra, roles: Roles, seed: int, job: tuple[str, Method, Indices, Flags]
) -> tuple[Floats, int, float, Effort | None]:
    name, method, learned, held = job
    with warnings.catch_warnings():
        # A baseline's failures show in its score.
        warnings.simplefilter("ignore", TiebeamWarning)
        started = time.perf_counter()
        model = fit_method(spectra.take_records(learned), roles, method, name, seed)
        seconds = time.perf_counter() - started
        known = [channel.name for channel in model.inputs]
        service = spectra.take_records(np.flatnonzero(held)).select_channels(known)
        prediction = predict_spectra(model, service)
    return (
        np.stack([prediction.psd, prediction.low, prediction.high]),
        model.steps,
        seconds,
        model.effort,
    )
