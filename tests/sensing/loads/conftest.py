import pytest
from brackets import INPUTS, OUTPUTS, Bracket, spectra

from tiebeam.sensing.fit import fit_model


@pytest.fixture(scope="session")
def bracket():
    return Bracket(1)


@pytest.fixture(scope="session")
def lab(bracket):
    return spectra(bracket.lab())


@pytest.fixture(scope="session")
def flights(bracket):
    cases = ("uncorrelated", "correlated", "rotating", "new place")
    return {case: spectra(bracket.service(case)) for case in cases}


@pytest.fixture(scope="session")
def lab_models(bracket, lab):
    return {
        "9 inputs": fit_model(lab, OUTPUTS),
        "3 inputs": fit_model(lab, OUTPUTS, INPUTS[:3]),
        "1 run": fit_model(spectra(bracket.long_run()), OUTPUTS),
    }
