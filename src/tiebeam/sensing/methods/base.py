"""What every sensing method provides."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from tiebeam.sensing.training.history import History, InputSpectra
from tiebeam.spectral.arrays import Floats, Indices


class Predictor(ABC):
    """A fitted method: a frozen dataclass of arrays that predicts with NumPy alone."""

    @abstractmethod
    def predict_db(self, readings: InputSpectra) -> Floats:
        """(line, record, output)."""

    @abstractmethod
    def take_lines(self, lines: slice | Indices) -> Self:
        """The predictor whose line `n` is this one's line `lines[n]`."""

    def parts(self) -> Iterator["Predictor"]:
        """This predictor and any that it is made of."""
        yield self


@dataclass(frozen=True, eq=False)
class Effort:
    """Training of one chain, line by line. Errors are RMS over the records that it learned from."""

    steps: Indices  # (line,)
    start_db: Floats  # (line,): before the line's first step
    end_db: Floats  # (line,): after its last


@dataclass(frozen=True, eq=False)
class Fit:
    predictor: Predictor
    held_out_db: Floats  # (line, record, output): each record predicted without its fold
    choices: Mapping[str, str] = field(default_factory=dict)  # settings chosen, in words
    steps: int = 0  # gradient steps behind the predictor, without validation and tuning
    effort: Effort | None = None
    without_cross: "Fit | None" = None  # stands in when the service data are PSDs alone


class Method(ABC):
    def lacks(self, history: History) -> str | None:
        """What the history would need for this method, if anything."""
        return None

    @abstractmethod
    def fit(self, history: History, seed: int) -> Fit: ...


def own_fold(history: History, by_fold: Floats) -> Floats:
    """From (line, fold, record, output), each record's value under the fold that left it out."""
    return by_fold[:, history.fold, np.arange(history.record_count)]
