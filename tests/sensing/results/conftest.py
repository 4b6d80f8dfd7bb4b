import pytest

from tiebeam.sensing.predict import predict_spectra


@pytest.fixture(scope="module")
def prediction(model, service):
    return predict_spectra(model, service)
