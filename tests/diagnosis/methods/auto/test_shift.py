import numpy as np

from tiebeam.diagnosis.arrays import class_means
from tiebeam.diagnosis.methods.auto.condense import condense
from tiebeam.diagnosis.methods.auto.mixture import ClassMixture
from tiebeam.diagnosis.methods.auto.registration import Sample, Start, register


def test_registration_recovers_a_known_gain_offset_and_shares():
    rng = np.random.default_rng(0)
    centres, gain, offset = 1.5 * np.eye(3), np.array([1.3, 0.8, 1.0]), np.array([0.3, -0.2, 0.4])
    labels, truth = np.arange(3000) % 3, np.repeat([0, 1], [700, 300])
    source, target = (centres[y] + 0.3 * rng.normal(size=(len(y), 3)) for y in (labels, truth))
    sample = Sample(target * gain + offset, np.zeros((1000, 3)), np.zeros(1000, bool))
    start = Start(np.full(3, 1 / 3), np.zeros(3), np.ones(3), True, 0.05, fits_gain=True)
    fit = register(ClassMixture.fit(source, labels, 1, rng), sample, start)
    assert np.allclose(fit.shares, [0.7, 0.3, 0], atol=0.02)
    # Even the absent class lands in its place, within half a deviation of the noise.
    assert np.allclose(class_means(fit.moved(source), labels), centres * gain + offset, atol=0.15)


def test_condensed_source_rows_are_no_better_separated_than_new_ones():
    rng = np.random.default_rng(0)
    labels = np.arange(400) % 2
    rows = rng.normal(size=(400, 1000)) + np.outer(labels, 0.15 * rng.normal(size=1000))
    coordinates, projection = condense(rows[:200], labels[:200], rng)

    def gap(points):
        return abs(np.diff(class_means(points, labels[:200])[:, 0])[0])

    fresh = gap(rows[200:] @ projection)
    assert gap(rows[:200] @ projection) > 1.5 * fresh
    assert 0.8 < gap(coordinates) / fresh < 1.2  # 100 rows a class leave about 10% of scatter
