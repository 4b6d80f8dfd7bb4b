"""Tables whose modes were numbered apart, from the files to the verdict."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from ambient import tower

import tiebeam
from tiebeam import DataError, Observations
from tiebeam.diagnosis.inputs.numbering import likelihoods, numberings_of

MODES = ("mode_1 [Hz]", "mode_2 [Hz]", "mode_3 [Hz]")
TRUE_HZ = np.array([3.0, 3.18, 8.5, 12.0])


def table(modes_hz, name, start="2025-03-01", rows=60):
    values = modes_hz * np.random.default_rng(rows).normal(1, 0.002, (rows, len(modes_hz)))
    times = pd.date_range(start, periods=rows, freq="6h").to_numpy()
    found = Observations(values, MODES[: len(modes_hz)], times=times)
    return replace(found, numberings=np.full(rows, name, object))


@pytest.mark.parametrize("factor", [1, 0.9, 1 / 1.06])  # the last puts mode 2 where mode 1 was
@pytest.mark.parametrize("is_first", [False, True])
@pytest.mark.parametrize("lost", [0, 1, 2])
def test_a_mode_that_one_table_lacks_is_refused_with_or_without_damage(lost, is_first, factor):
    first, later = (TRUE_HZ[:3], np.delete(TRUE_HZ, lost))[:: -1 if is_first else 1]
    with pytest.raises(DataError, match=r"numbered anew.*reference"):
        numberings_of([table(first, "a"), table(factor * later, "b")])


@pytest.mark.parametrize("factors", [1.03, 1 / 1.06, 0.8, (0.85, 0.88, 0.95), (0.9, 1, 1)])
def test_weather_and_damage_pass(factors):
    assert len(numberings_of([table(TRUE_HZ[:3], "a"), table(TRUE_HZ[:3] * factors, "b")])) == 2


def test_one_numbering_and_other_structures_are_not_doubted():
    first, shifted = table(TRUE_HZ[:3], "a"), table(TRUE_HZ[1:], "b")
    assert len(numberings_of([first, table(TRUE_HZ[1:], "a")])) == 1
    named = [replace(t, groups=np.full(60, n)) for t, n in ((first, "mill"), (shifted, "tower"))]
    assert len(numberings_of(named)) == 2
    unlike = table(np.array([5.1, 9.9, 14.0]), "c")
    assert len(numberings_of([first], numberings_of([unlike], is_source=True))) == 2


def test_a_source_joined_from_two_numberings_is_checked():
    rows = [table(TRUE_HZ[:3], "a").to_frame(), table(TRUE_HZ[[0, 2, 3]], "b").to_frame()]
    source = pd.concat(rows).drop(columns="time").assign(label=["sound"] * 60 + ["cracked"] * 60)
    with pytest.raises(DataError, match="from data row 61"):
        tiebeam.DamageClassifier().fit(source)


def test_the_sum_over_pairings_is_that_of_each_by_itself():
    def numbered(modes_hz, paired, spare):
        """With the paired modes in the first columns, and the others in columns of their own."""
        rest = np.delete(modes_hz, paired)
        return np.concatenate([modes_hz[paired], np.full(spare, np.nan), rest])

    known, new = TRUE_HZ[:3], TRUE_HZ[1:] * 0.97
    each = [
        likelihoods(numbered(known, list(own), 0), numbered(new, list(other), 3), False)[0]
        for count in range(4)
        for own in combinations(range(3), count)
        for other in combinations(range(3), count)
    ]
    assert sum(likelihoods(known, new, False)) == pytest.approx(sum(each))


def test_the_refusal_names_a_remedy_that_works(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, strengths in (("first_2025-03-01", 1), ("later_2025-03-16", np.array([0, 1, 1]))):
        record = tower().record(np.random.default_rng(0), 200, 25, strengths)
        tiebeam.write_recording(record, f"{name}.csv")
    cli("features", "first_2025-03-01.csv", "-o", "one.csv", "--save-reference", "r.json")
    one = tiebeam.read_observations("one.csv")
    table(one.features[0], one.numberings[0]).to_frame().to_csv("healthy.csv", index=False)
    assert cli("diagnose", "fit", "--healthy", "healthy.csv", "-o", "m.tiebeam").code == 0

    def predict(*options):
        cli("features", "later_2025-03-16.csv", "-o", "new.csv", *options)
        return cli("diagnose", "predict", "m.tiebeam", "healthy.csv", "new.csv", "-o", "rows.csv")

    refused = predict()
    assert (refused.code, "--reference" in refused.err) == (2, True)
    assert predict("--reference", "r.json").code == 0
    assert "changed" not in set(pd.read_csv("rows.csv")["state"])
