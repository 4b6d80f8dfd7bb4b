"""One source adapted to many structures, where one bad target costs the others nothing."""

from collections.abc import Iterator, Sequence
from functools import partial

from tiebeam.data.observations import Observations
from tiebeam.diagnosis.fit import fit_model
from tiebeam.diagnosis.inputs.classes import Classes
from tiebeam.diagnosis.model import DiagnosisModel
from tiebeam.diagnosis.settings import Settings
from tiebeam.errors import TiebeamError
from tiebeam.parallel import run_tasks

Structure = tuple[Observations | None, Observations | None]
"""A target's readings, and its readings that are known to be healthy."""


def fit_many(
    source: Observations | None,
    structures: Sequence[Structure | TiebeamError],
    order: Sequence[object] | None,
    settings: Settings,
) -> Iterator[DiagnosisModel | TiebeamError]:
    """Yield each structure's model, or the error that stopped it, in order.

    A structure that could not be read is given as its error, which passes through.
    """
    if source is not None:
        Classes.of(source, order)  # a fault of the source is said once, not once for each target
    return run_tasks(partial(_attempt, source, order, settings), structures, "Fitting")


def _attempt(
    source: Observations | None,
    order: Sequence[object] | None,
    settings: Settings,
    structure: Structure | TiebeamError,
) -> DiagnosisModel | TiebeamError:
    if isinstance(structure, TiebeamError):
        return structure
    try:
        return fit_model(source, *structure, order, settings)
    except TiebeamError as error:
        return error
