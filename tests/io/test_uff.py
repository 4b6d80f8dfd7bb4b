"""Universal files, written here straight from the format's description."""

import struct

import numpy as np
import pytest

from tiebeam import Channel, DataError, ReadOptions, TiebeamWarning, read_recordings, read_spectra
from tiebeam.data.units import convert, psd_unit

VALUES = [0.5, 1.25, 2.0, 4.5, 8.0, 0.25, 3.0]  # exact in single precision
INCHES = (
    "    -1\n   164\n         7IN\n"
    "  3.93700787401574803D+01  2.24808943099710480D-01  1.8D+00\n  4.5967D+02\n    -1\n"
)


def function(values=VALUES, kind=9, precision=2, even=1, order=None, step=2.0, **fields):
    given = {"id1": "NONE", "id2": "NONE", "entity": "NONE", "node": 1, "direction": 3}
    given |= {"unit": "g^2/Hz", "quantity": 12, "axis": "NONE", "imaginary": 0.0} | fields
    code, width = ("f", "13.5E") if precision in (2, 5) else ("d", "20.12E")
    cells = []
    for n, value in enumerate(values):
        cells += [] if even else [("f", "13.5E", n * step)]
        cells += [(code, width, value), (code, width, given["imaginary"])][: 1 + (precision > 4)]
    if order:
        body = b"".join(struct.pack(order + code, value) for code, _, value in cells)
        title = f"    58b{1 + (order == '>'):6}{2:6}{11:12}{len(body):12}"
    else:
        per_line = 6 if code == "f" else 3 if (precision, even) == (6, 0) else 4
        texts = [format(value, width) for _, width, value in cells]
        lines = ["".join(texts[n : n + per_line]) for n in range(0, len(texts), per_line)]
        title, body = "    58", "\n".join([*lines, ""]).encode()
    axes = [(0, given["axis"]), (given["quantity"], given["unit"]), (0, "NONE"), (0, "NONE")]
    header = [
        "    -1",
        title,
        *(given["id1"], given["id2"], "NONE", "NONE", "NONE"),
        f"{kind:5}{0:10}{0:5}{0:10} {given['entity']:10}{given['node']:10}{given['direction']:4}"
        f" {'NONE':10}{0:10}{0:4}",
        f"{precision:10}{len(values):10}{even:10}{0:13.5E}{step * even:13.5E}{0:13.5E}",
        *(f"{kind:10}{0:5}{0:5}{0:5} {'NONE':20} {unit:20}" for kind, unit in axes),
    ]
    return "\n".join([*header, ""]).encode("latin-1") + body + b"    -1\n"


@pytest.fixture
def uff(tmp_path):
    def save(*datasets):
        (tmp_path / "test.uff").write_bytes(b"".join(datasets))
        return tmp_path / "test.uff"

    return save


@pytest.mark.parametrize("order", [None, "<", ">"])
@pytest.mark.parametrize("even", [0, 1])
@pytest.mark.parametrize("precision", [2, 4, 5, 6])
def test_all_eight_layouts(uff, precision, even, order):
    layout = {"precision": precision, "even": even, "order": order}
    spectra = read_spectra(uff(function(**layout), function(node=2, **layout)))
    assert spectra.psd[0].T.tolist() == [VALUES, VALUES]
    assert spectra.frequency_hz.tolist() == [0, 2, 4, 6, 8, 10, 12]
    [record] = read_recordings(uff(function(kind=1, unit="g", step=0.25, **layout)))
    assert (record.samples[:, 0].tolist(), record.sample_rate_hz) == (VALUES, 4)


def test_binary_values_may_spell_the_delimiter(uff):
    values = [1.0, *struct.unpack("<2f", b"\n    -1\n"), 2.0]
    [record] = read_recordings(uff(function(values, kind=1, unit="g", order="<")))
    assert record.samples[:, 0].tolist() == values


def test_a_step_rounded_to_six_digits_is_restored(uff):
    assert read_spectra(uff(function(step=1 / 5.12))).frequency_hz[1] == 0.1953125


def test_units_from_labels_and_from_dataset_164(uff):
    assert read_spectra(uff(function(unit="g²/Hz"))).channels == (Channel("1+Z", "g²/Hz"),)
    assert read_spectra(uff(function(axis="kHz"))).frequency_hz[1] == 2000
    spectra = read_spectra(uff(INCHES.encode(), function(unit="NONE")))
    assert spectra.channels[0].unit == "(m/s2)^2/Hz"
    np.testing.assert_allclose(spectra.psd.ravel(), np.array(VALUES) * 0.0254**2, rtol=1e-12)
    [record] = read_recordings(uff(INCHES.encode(), function(kind=1, unit="NONE", quantity=15)))
    assert record.samples[2, 0] == pytest.approx(2 * 6894.757)  # psi to Pa


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"kind": 4}, "frequency response function"),
        ({"kind": 12, "unit": "g"}, "linear spectrum"),
        ({"kind": 2, "unit": "g^2"}, "auto spectrum that is not per hertz"),
        ({"unit": "dB"}, "not the unit of a PSD"),
        ({"unit": "g/sqrt(Hz)"}, "not the unit of a PSD"),
        ({"precision": 5, "imaginary": 1.0}, "complex values"),
    ],
)
def test_other_functions_are_never_taken_for_a_psd(uff, fields, message):
    with pytest.raises(DataError, match=message):
        read_spectra(uff(function(**fields)))


@pytest.mark.parametrize(
    ("runs", "records"), [("AB", ("test-A", "test-B")), ("AA", ("test-1", "test-2"))]
)
def test_points_that_come_again_start_another_record(uff, runs, records):
    datasets = [
        function([10 * n + node, 0], id2=run, node=node)
        for n, run in enumerate(runs)
        for node in (1, 2)
    ]
    spectra = read_spectra(uff(*datasets))
    assert spectra.records == records
    assert spectra.psd[:, 0].tolist() == [[1, 2], [11, 12]]


@pytest.mark.parametrize(
    ("fields", "names"),
    [
        ([{"entity": "deck"}, {"entity": "deck", "direction": -1}], ["deck 1+Z", "deck 1-X"]),
        ([{"id1": "left"}, {"node": 2}, {"id1": "right"}], ["1+Z left", "2+Z", "1+Z right"]),
        ([{"node": 0, "id1": "left"}, {"node": 0, "id1": "right"}], ["left:+Z", "right:+Z"]),
    ],
)
def test_channel_names(uff, fields, names):
    spectra = read_spectra(uff(*(function(**given) for given in fields)))
    assert [channel.name for channel in spectra.channels] == names


def test_time_records_beside_psds_need_a_choice(uff):
    path = uff(function(), function(kind=1, unit="g"), function(kind=6))
    with pytest.raises(DataError, match=r"(?s)ReadOptions.part.*'time'.*'psd'"):
        read_spectra(path)
    with pytest.warns(TiebeamWarning, match="left out 1 × coherence"):
        assert read_spectra(path, options=ReadOptions(part="psd")).psd.ravel().tolist() == VALUES


@pytest.mark.parametrize("order", [None, "<"])
def test_a_header_that_promises_billions(uff, order):
    lying = function(order=order).replace(b"         7         1", b"9000000000         1")
    with pytest.raises(DataError, match="promises 9,000,000,000 values in its header, and 7 are"):
        read_spectra(uff(lying))


MILLIMETRES = b"    -1\n   164\n         5MM\n  1.0D+03  1.0D+03  1.0D+00\n  2.7315D+02\n    -1\n"


def qualifiers(octave=0, weighting=0, amplitude=3, normalization=2):
    fields = "".join(f"{n:6}" for n in (weighting, 1, amplitude, normalization, *[0] * 8))
    return f"    -1\n  1858\n{1:12}{octave:12}{1:12}\n{fields}\n    -1\n".encode()


def with_axes(dataset, abscissa=0, length_power=0):
    lines = dataset.split(b"\n")
    lines[9] = b"%10d" % abscissa + lines[9][10:]
    lines[10] = lines[10][:10] + b"%5d" % length_power + lines[10][15:]
    return b"\n".join(lines)


@pytest.mark.parametrize(("amplitude", "factor"), [(0, 1), (1, 2), (2, 0.5), (3, 1)])
def test_dataset_1858_makes_a_psd_of_an_auto_spectrum(uff, amplitude, factor):
    auto = function(kind=2, unit="NONE")
    spectra = read_spectra(uff(qualifiers(amplitude=amplitude), auto, function(node=2)))
    assert spectra.psd[0].T.tolist() == [[factor * value for value in VALUES], VALUES]


@pytest.mark.parametrize(
    ("stated", "message"),
    [
        ({"normalization": 1}, "units squared"),
        ({"normalization": 3}, "energy"),
        ({"weighting": 1}, "weighting"),
        ({"octave": 3}, "octave bands"),
    ],
)
def test_dataset_1858_overrules_the_functions_type(uff, stated, message):
    with pytest.raises(DataError, match=message):
        read_spectra(uff(qualifiers(**stated), function()))


def test_the_type_of_the_abscissa(uff):
    spectra = read_spectra(uff(with_axes(function(step=60), abscissa=19)))
    assert spectra.frequency_hz == pytest.approx(range(7))
    for dataset, abscissa in [(function(), 20), (function(), 17), (function(kind=1, unit="g"), 8)]:
        with pytest.raises(DataError, match="function against"):
            read_spectra(uff(with_axes(dataset, abscissa)))


def test_the_general_type_and_rotations_follow_dataset_164(uff):
    general = with_axes(function(kind=1, unit="NONE", quantity=1), length_power=1)
    with pytest.warns(TiebeamWarning, match="in SI units"):
        assert read_recordings(uff(MILLIMETRES, general))[0].samples[2, 0] == 0.002
    for power in (1, 2):  # the signal's, or the PSD's own
        general = with_axes(function(unit="NONE", quantity=1), length_power=power)
        with pytest.warns(TiebeamWarning, match="in SI units"):
            assert read_spectra(uff(MILLIMETRES, general)).psd[0, 2, 0] == pytest.approx(2e-6)
    turning = [function(kind=1, unit="NONE", quantity=q, node=q, direction=4) for q in (12, 13)]
    [record] = read_recordings(uff(MILLIMETRES, *turning))
    assert [channel.unit for channel in record.channels] == ["rad/s2", "Nm"]
    assert record.samples[2].tolist() == [2, 2e-6]


@pytest.mark.filterwarnings("ignore:.*in SI units")
def test_a_general_length_converts_to_lengths_over_any_power_of_time(uff):
    general = with_axes(function(kind=1, unit="NONE", quantity=1), length_power=1)
    [channel] = read_recordings(uff(MILLIMETRES, general))[0].channels
    for unit, expected in {"g": 1 / 9.80665, "mm/s": 1000, "mil": 1 / 25.4e-6}.items():
        assert convert(1.0, channel, Channel("a", unit), "a") == pytest.approx(expected)
    psd = Channel("a", psd_unit(channel.unit))
    assert convert(1.0, psd, Channel("a", "g^2/Hz"), "a") == pytest.approx(9.80665**-2)
    with pytest.raises(DataError, match="can't be converted"):
        convert(1.0, channel, Channel("a", "N"), "a")


@pytest.mark.parametrize(
    ("fields", "name"),
    [
        ({"entity": "deck"}, "deck 1+Z"),
        ({"entity": "deck", "node": 2, "direction": -1}, "deck 2-X"),
        ({"entity": "deck", "node": 0}, "deck:+Z"),
        ({"entity": "deck", "node": 0, "direction": 0}, "deck"),
        ({"entity": "deck:+Z"}, "deck:+Z"),
        ({"entity": "1+Z"}, "1+Z"),
    ],
)
def test_a_name_is_the_same_alone_and_among_others(uff, fields, name):
    for others in ([], [function(entity="deck", node=9)], [function(entity="pier", node=8)]):
        assert read_spectra(uff(function(**fields), *others)).channels[0].name == name


def test_comments_between_datasets_are_no_damage_but_a_lost_opening_is(uff, tmp_path):
    path = uff(b"for the rig\n", function(), b"\n# next\n", function(node=2, order="<"), b"end\n")
    assert len(read_spectra(path.rename(tmp_path / "a.ufb")).channels) == 2
    with pytest.raises(DataError, match="damaged"):
        read_spectra(uff(function(), function(node=2)[7:], function(node=3)))


def test_an_entity_finds_its_only_point(uff):
    named = [("deck", 1), ("pier", 2), ("pier", 3)]
    path = uff(*(function(entity=entity, node=node) for entity, node in named))
    spectra = read_spectra(path, channels=["deck", "pier"])
    assert spectra.select_channels(["deck"]).channels[0].name == "deck 1+Z"
    with pytest.warns(TiebeamWarning, match="is read as 'deck'"):
        assert spectra.facing(["deck", "pier"]).channels[0].name == "deck"
    for names in (["pier"], ["deck", "deck 1+Z"]):
        with pytest.raises(DataError, match="has no channel"):
            spectra.select_channels(names)


def test_files_never_merge_by_entity_alone(uff, tmp_path):
    (tmp_path / "a.uff").write_bytes(function(entity="deck", node=0, direction=0))
    with pytest.raises(DataError, match=r"no channel 'deck 1\+Z'.*rename"):
        read_spectra([tmp_path / "a.uff", uff(function(entity="deck"))])
