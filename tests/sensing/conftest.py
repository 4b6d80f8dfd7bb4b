import pytest
from structures import OUTPUTS, campaign

from tiebeam.sensing.fit import fit_model


@pytest.fixture(scope="session")
def model():
    """The default model, fitted on 15 records of the small structure."""
    return fit_model(campaign(), OUTPUTS)


@pytest.fixture(scope="session")
def service():
    return campaign(40, seed=1)
