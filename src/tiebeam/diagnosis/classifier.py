"""The scikit-learn face of damage diagnosis."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_array, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from tiebeam.data.channel import Channel
from tiebeam.data.observations import Observations
from tiebeam.diagnosis.arrays import Floats
from tiebeam.diagnosis.classes import sorted_labels
from tiebeam.diagnosis.model import DiagnosisModel
from tiebeam.diagnosis.prediction import Diagnosis
from tiebeam.diagnosis.settings import Settings
from tiebeam.errors import DataError
from tiebeam.io.archive import StoredModel
from tiebeam.io.atomic import PathLike
from tiebeam.io.read import warn_all
from tiebeam.io.tables.from_frame import observations_from_frame

Table = ArrayLike | pd.DataFrame | Observations


class DamageClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Damage classes learned on a labelled structure, for use on an unlabelled one.

    Parameters
    ----------
    method
        "auto", "dann", "source-only", "standardize", "healthy-align" or "coral".
    classes
        The labels from healthy to worst. Without them, a label spelled healthy, undamaged,
        intact, normal or 0 is the healthy class.
    environment
        Names of columns, such as temperature, whose effect is learned and removed.
    members, steps
        The number of networks, and the training steps of each.
    adversarial_weight
        For "dann" and "auto"; None leaves it to the method.
    random_state
        The same seed gives the same model.

    Attributes
    ----------
    classes_
        The labels, sorted, as the columns of `predict_proba` are.
    model_
        The fitted `DiagnosisModel`. Its `account` says what the method chose and why.
    """

    def __init__(
        self,
        method: str = Settings.method,
        *,
        classes: Sequence[object] | None = None,
        environment: Sequence[str] | None = None,
        members: int = Settings.members,
        steps: int = Settings.steps,
        adversarial_weight: float | None = None,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.method = method
        self.classes = classes
        self.environment = environment
        self.members = members
        self.steps = steps
        self.adversarial_weight = adversarial_weight
        self.random_state = random_state

    def fit(
        self,
        X: Table,
        y: ArrayLike | None = None,
        *,
        X_target: Table | None = None,
        X_healthy: Table | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Learn from the source's rows `X` and labels `y`, for the structure behind `X_target`.

        Named columns match by name, and arrays by position. A table's `label`, `group` and `time`
        are never features; the source's stand in for `y` and `groups`. `X_healthy` holds readings
        of the target structure that are known to be healthy.
        """
        from tiebeam.diagnosis.fitting import fit_model  # JAX, which prediction can do without

        source = _observations(X, None, "X")
        if not _has_names(X) and X_target is not None and _has_names(X_target):
            # The model takes the target's names, so that later tables match by them.
            X_target = _observations(X_target, None, "X_target")
            named = _by_position(X_target.channels, len(source.channels), "X")
            source = replace(source, channels=named)
        if y is None and source.labels is None:
            raise DataError("DamageClassifier requires y to be passed, but the target y is None.")
        source = replace(
            source,
            labels=source.labels if y is None else _labels(y),
            groups=source.groups if groups is None else np.asarray(groups),
        )
        target, healthy = (
            None if table is None else _observations(table, source.channels, name)
            for table, name in ((X_target, "X_target"), (X_healthy, "X_healthy"))
        )
        return self._adopt(fit_model(source, target, healthy, self.classes, self._settings()))

    def diagnose(self, X: Table) -> Diagnosis:
        """Verdicts with all that goes with them: unfamiliar rows, driving sensors, states."""
        check_is_fitted(self)
        return self.model_.predict(_observations(X, self.model_.columns, "X"))

    def predict_proba(self, X: Table) -> Floats:
        """Probabilities (row, class), in the order of `classes_`."""
        diagnosis = self._every_row(X)
        return diagnosis.probabilities[:, sorted_labels(diagnosis.classes.labels)]

    def predict(self, X: Table) -> NDArray[Any]:
        return self._every_row(X).predicted

    def save(self, path: PathLike) -> None:
        """Write the model file that `tiebeam.load` and `tiebeam diagnose predict` read."""
        check_is_fitted(self)
        self.model_.save(path)

    @classmethod
    def from_stored(cls, stored: StoredModel) -> Self:
        model = DiagnosisModel.from_stored(stored)
        settings = model.settings
        classifier = cls(
            settings.method,
            classes=list(model.classes.labels) if model.classes.is_ordered else None,
            environment=list(settings.environment) or None,
            members=settings.members,
            steps=settings.steps,
            adversarial_weight=settings.adversarial_weight,
            random_state=settings.seed,
        )
        return classifier._adopt(model)

    def _settings(self) -> Settings:
        seed = self.random_state
        if seed is None or isinstance(seed, np.random.RandomState):
            seed = int(check_random_state(seed).randint(2**31))
        names = [self.environment] if isinstance(self.environment, str) else self.environment
        return Settings(
            method=self.method,
            seed=seed,
            members=self.members,
            steps=self.steps,
            adversarial_weight=self.adversarial_weight,
            environment=() if names is None else tuple(map(str, names)),
        )

    def _adopt(self, model: DiagnosisModel) -> Self:
        self.model_ = model
        self.classes_ = model.classes.labels[sorted_labels(model.classes.labels)]
        self.n_features_in_ = len(model.columns)
        self.__dict__.pop("feature_names_in_", None)
        if model.columns != _unnamed(len(model.columns)):
            self.feature_names_in_ = np.array([c.heading for c in model.columns], dtype=object)
        return self

    def _every_row(self, X: Table) -> Diagnosis:
        check_is_fitted(self)
        diagnosis = self.model_.predict(_observations(X, self.model_.columns, "X"), explain=False)
        if (diagnosis.verdicts < 0).any():
            raise DataError(
                f"X has too few working sensors in data row {diagnosis.verdicts.argmin() + 1}. "
                "Remove the row, or call `diagnose`, which leaves such rows without a verdict."
            )
        return diagnosis

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True  # in the target and in prediction
        return tags


def _unnamed(width: int) -> tuple[Channel, ...]:
    return tuple(Channel(f"x{column}") for column in range(width))


def _labels(y: ArrayLike) -> NDArray[Any]:
    if isinstance(y, list | tuple) and (len({*map(type, y)}) > 1 or tuple in map(type, y[:1])):
        return np.fromiter(y, dtype=object)  # NumPy would turn these into text, or into columns
    labels: NDArray[Any] = np.asarray(y)
    labels = labels if labels.ndim == 1 else column_or_1d(labels, warn=True)
    if labels.dtype.kind == "f" and len(np.unique(labels)) > len(labels) / 2:
        check_classification_targets(labels)
    return labels


def _observations(table: Table, known: tuple[Channel, ...] | None, name: str) -> Observations:
    """The table with names: its own, or else by position those of the `known` columns."""
    if isinstance(table, Observations):
        found = table
    elif _has_names(table) and isinstance(table, pd.DataFrame):
        found, notes = observations_from_frame(table, name)
        warn_all(notes)
    else:
        values = check_array(table, dtype=np.float64, ensure_all_finite=False, input_name=name)
        found = Observations(values, _unnamed(values.shape[1]), source=name)
    if known is None or (_has_names(table) and not _is_nameless(known, found)):
        return found
    return replace(found, channels=_by_position(known, len(found.channels), name))


def _by_position(known: tuple[Channel, ...], width: int, name: str) -> tuple[Channel, ...]:
    if width != len(known):
        raise DataError(
            f"{name} has {width} features, but DamageClassifier is expecting {len(known)} "
            "features as input. Give the source's columns, or name the columns of both."
        )
    return known


def _has_names(table: Table | None) -> bool:
    """As in scikit-learn, a DataFrame's columns are names only if they are text."""
    if isinstance(table, pd.DataFrame):
        return any(isinstance(heading, str) for heading in table.columns)
    return isinstance(table, Observations)


def _is_nameless(known: tuple[Channel, ...], table: Observations) -> bool:
    """Whether the source was an array, whose made-up names the table doesn't use."""
    return known == _unnamed(len(known)) and not {*known} & {*table.channels}
