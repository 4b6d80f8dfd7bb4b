import pytest
from diagnosis_tables import CLASSES, QUICK, readings
from monitored import baseline_of, series

from tiebeam import DamageClassifier


@pytest.fixture(scope="session")
def source():
    return readings([100, 100, 100])


@pytest.fixture(scope="session")
def target():
    return readings([60, 50, 40], seed=1, offset=1.5)


@pytest.fixture(scope="session")
def fitted(source, target):
    return DamageClassifier(classes=CLASSES, **QUICK).fit(source, X_target=target)


@pytest.fixture(scope="session")
def fit(source):
    def fit(target, method="auto", healthy=None, **settings):
        classifier = DamageClassifier(method, **QUICK | settings)
        return classifier.fit(source, X_target=target, X_healthy=healthy)

    return fit


@pytest.fixture(scope="session")
def healthy_series():
    return series()


@pytest.fixture(scope="session")
def watcher(healthy_series):
    """A baseline without a source."""
    return DamageClassifier().fit(X_healthy=baseline_of(healthy_series))


@pytest.fixture(scope="session")
def grader(source, healthy_series):
    classifier = DamageClassifier(classes=CLASSES, **QUICK)
    return classifier.fit(source, X_healthy=baseline_of(healthy_series))
