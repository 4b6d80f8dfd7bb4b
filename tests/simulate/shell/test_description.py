import pytest

from tiebeam.errors import SettingsError
from tiebeam.simulate.shell.description import ShellDescription, default_toml

POINT = '[[points]]\nname = "{}"\nx_over_length = 0.5\nangle_deg = 0\n'


def test_the_printed_preset_is_the_built_in_default_with_every_key():
    printed = ShellDescription.from_toml(default_toml())
    assert printed.model_dump(exclude_unset=True) == ShellDescription().model_dump()


def test_what_is_left_out_keeps_its_default():
    found = ShellDescription.from_toml("[shell]\nlength_m = 2\n" + POINT.format("mid"))
    assert (found.shell.length_m, found.shell.radius_m) == (2.0, 0.25)
    assert found.point_names == ("mid",)
    assert found.load_names == ("pressure", "shaker1", "shaker2")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[shell]\nthickness_m = 4", "thickness_m is 4, but thin-shell theory"),
        ("[shell]\nyoungs_modulus_pa = 210", "shell.youngs_modulus_pa"),
        ("[shell]\ndamping_ratio = 1", "shell.damping_ratio"),
        ("[measurement]\nlines = 1_000_000", "measurement.lines"),
        ("points = []", "points: .* at least 1"),
        (POINT.format("a").replace("0.5", "1.0"), r"points\[1\].x_over_length"),
        (POINT.format("a") + POINT.format("A"), "more than one point or load is named 'a'"),
        (POINT.format("Pressure"), "named 'pressure'"),
        (POINT.format("a,b"), "can't hold commas"),
        (POINT.format("a [g]"), "square brackets"),
        (POINT.format("a\\u001b"), "control codes"),
        (POINT.format("Record"), "names a column"),
        (POINT.format("time"), "names a column"),
        ('[[loads]]\nname = "a"', r"loads\[1\]: the key 'kind' is required"),
        ('[[loads]]\nkind = "wind"', "'force', 'pressure'"),
        ('[[loads]]\nkind = "pressure"\nname = "a"\nrms_n = 1', "rms_n: unknown key"),
    ],
)
def test_a_wrong_description_names_the_key(text, message):
    with pytest.raises(SettingsError, match=message):
        ShellDescription.from_toml(text)
