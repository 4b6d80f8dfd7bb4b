"""Descriptions that must be refused, with a message that names the cause."""

import re

import pytest

from tiebeam.errors import SettingsError
from tiebeam.simulate.masonry.campaign import simulate_wall
from tiebeam.simulate.masonry.presets.files import preset_text
from tiebeam.simulate.masonry.wall import CLASSES, Thresholds, Wall

ADD = "monitored_region ="


def opening(x_m, y_m, width_m, height_m):
    return f"{{ x_m = {x_m}, y_m = {y_m}, width_m = {width_m}, height_m = {height_m} }}"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("length_m = 1.17", "length_m = 1170", "limit is 250,000"),
        ("length_m = 0.26", "length_m = 260", "smaller than a brick"),
        ("thickness_m = 0.25", "thickness_m = 250", "thickness_m"),
        ("\nheight_m = 1.17", "\nheight_m = 1.2", "such as 1.17 or 1.235 m"),
        ("thickness_m", "thickness", "thickness: unknown key"),
        ("displacement_m = 0.002", "displacement_m = 2", "over 5% of the wall's height"),
        ('"not-rotating"  #', '"free"  #', "free top has no beam"),
        ("moderate = 0.02", "moderate = 0.2", "thresholds must rise"),
        ("mean = 8, ", "mean = 0.008, ", "0.01 N/mm is 10 N/m"),
        ("friction = { mean = 0.7, scatter = 0.08 }", "friction = true", "needs a number"),
        ("friction = { mean = 0.7, scatter = 0.08 }", "friction = 0", "at least 1e-6"),
        ("residual_every = 1", "residual_every = 99", "exceeds loading.steps"),
        ("[0.16, 0.1625]", "[1.3, 0.1625]", "outside the monitored region"),
        ("[0.16, 0.1625]", "[0.13, 0.13]", "on a joint"),
        ("[0.55, 0.1625]", "[0.2, 0.1625]", "same brick as position 1"),
        (ADD, f"openings = [{opening(0.4, 0.13, 0.3, 0.13)}]\n{ADD}", "is in openings[1]"),
        (ADD, f"lintels = [{opening(0.4, 0.13, 0.3, 0.13)}]\n{ADD}", "is in lintels[1]"),
        (ADD, f"openings = [{opening(1.0, 0.26, 0.3, 0.13)}]\n{ADD}", "past the wall's end"),
        (ADD, f"openings = [{opening(0, 0.26, 1.17, 0.13)}]\n{ADD}", "(0, 0.39) m is unsupported"),
        (ADD, f"openings = [{opening(0, 1.105, 1.17, 0.065)}]\n{ADD}", "beam rests on nothing"),
        (ADD, f"openings = [{', '.join([opening(0, 0.26, 0.3, 0.13)] * 2)}]\n{ADD}", "overlaps"),
        (ADD, f"floors = [{{ y_m = 2.6, dead_load_n_per_m = 1 }}]\n{ADD}", "above the wall"),
        ("mean = 0.65e6", "mean = 9e6", "fails under gravity"),
        ("mean = 8e9", "mean = 8000", "8000 MPa is 8e9 Pa"),
        (ADD, f"openings = [{opening(0.03, 0, 1.14, 0.13)}]\n{ADD}", "fails under gravity"),
    ],
)
def test_refusals(old, new, message):
    text = preset_text("panel")
    assert text.count(old) == 1
    with pytest.raises(SettingsError, match=re.escape(message)):
        simulate_wall(Wall.from_toml(text.replace(old, new)), runs=1)


def test_a_class_begins_at_its_threshold():
    damage = [0, 0.0019, 0.002, 0.019, 0.02, 0.1, 1]
    names = [CLASSES[grade] for grade in Thresholds().grade(damage)]
    assert names == ["undamaged"] * 2 + ["slight"] * 2 + ["moderate"] + ["severe"] * 2
