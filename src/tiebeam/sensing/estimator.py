"""`VirtualSensor`: the sensing job behind scikit-learn's conventions."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from tiebeam.data.recording import Recording
from tiebeam.data.spectra import WelchSettings
from tiebeam.io.archive import StoredModel
from tiebeam.io.atomic import PathLike
from tiebeam.sensing import storage
from tiebeam.sensing.alignment import welch_settings
from tiebeam.sensing.fitting import fit_model
from tiebeam.sensing.history import Names
from tiebeam.sensing.model import SensorModel
from tiebeam.sensing.predicting import predict_spectra
from tiebeam.sensing.prediction import Prediction
from tiebeam.sensing.time_history import predict_time_history
from tiebeam.sensing.welch import Data, as_spectra


class VirtualSensor(BaseEstimator):  # type: ignore[misc]
    """Predicts PSDs at points without sensors from those at measured points.

    Parameters
    ----------
    outputs
        The channels to predict.
    inputs
        The channels known in service. By default, all but the outputs and loads.
    loads
        Channels that measure the loads, in the history alone.
    method
        `auto`, `transfer`, `independent`, `linear`, `frf`, `ridge`, `power-sum` or
        `transmissibility`.
    random_state
        The seed. The same seed and data give the same model.

    Attributes
    ----------
    model_
        The fitted `SensorModel`.
    """

    model_: SensorModel

    def __init__(
        self,
        outputs: Names = (),
        inputs: Names | None = None,
        *,
        loads: Names = (),
        method: str = "auto",
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.outputs = outputs
        self.inputs = inputs
        self.loads = loads
        self.method = method
        self.random_state = random_state

    def fit(self, history: Data, *, start_from: "VirtualSensor | None" = None) -> Self:
        """Learn from records in which every point was measured.

        `start_from` is the fitted sensor of a sister structure, to adapt with a few records.
        """
        sister = None if start_from is None else start_from._fitted()
        spectra = as_spectra(history, WelchSettings() if sister is None else welch_settings(sister))
        self.model_ = fit_model(
            spectra,
            self.outputs,
            self.inputs,
            self.loads,
            method=self.method,
            seed=self._seed(),
            sister=sister,
        )
        return self

    def predict(self, data: Data, *, dead: Names = ()) -> Prediction:
        """Predict the outputs, with a 90% band. `dead` names inputs to do without."""
        model = self._fitted()
        prediction = predict_spectra(model, as_spectra(data, welch_settings(model)), dead)
        prediction.warn_of_findings()
        return prediction

    def predict_time_history(self, recording: Recording) -> Recording:
        """The outputs in time. The sensor must have been fitted on time records."""
        return predict_time_history(self._fitted(), recording)

    def describe(self) -> str:
        """What was chosen, and each output's held-out error."""
        return "\n".join(f"{label}: {text}" for label, text in self._fitted().describe())

    def save(self, path: PathLike) -> None:
        storage.save_model(self._fitted(), path)

    @classmethod
    def from_stored(cls, stored: StoredModel) -> Self:
        model = storage.from_stored(stored)
        outputs, inputs = ([c.name for c in role] for role in (model.outputs, model.inputs))
        sensor = cls(
            outputs, inputs, loads=model.loads, method=model.method, random_state=model.seed
        )
        sensor.model_ = model
        return sensor

    def _seed(self) -> int:
        if isinstance(self.random_state, np.random.RandomState):
            return int(self.random_state.randint(2**31))
        return self.random_state or 0

    def _fitted(self) -> SensorModel:
        check_is_fitted(self)
        return self.model_
