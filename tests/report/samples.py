"""Made-up data with awkward names, and a reader of the pages."""

from dataclasses import replace
from html.parser import HTMLParser

import numpy as np

from tiebeam.data.channel import Channel
from tiebeam.data.observations import Observations
from tiebeam.data.spectra import Spectra
from tiebeam.diagnosis.inputs.structures import structures_of
from tiebeam.diagnosis.rows.course import Course

SCRIPT, FORMULA, CHINESE = "<script>x()</script>", r"$\bad{x}$", "桥面 Müller"
LONG = "accelerometer_on_the_north_bearing_of_the_second_span_vertical"
CHANNELS = ("in1", "in2", LONG, "_private", CHINESE, FORMULA, SCRIPT)
RECORDS = ('"><img src=a.png>', "bell\x07 &amp; {{ 7 * 7 }}")
SENSORS = (SCRIPT, FORMULA, CHINESE, "_private", LONG)
CLASSES = ("_完好", FORMULA, SCRIPT)


def make_spectra(records, seed):
    """One resonance, seen by every channel with its own gain, from 0 to 195 Hz."""
    rng, frequency_hz = np.random.default_rng(seed), 5.0 * np.arange(40)
    shape = 1 / ((1 - (frequency_hz / 80) ** 2) ** 2 + 0.01)
    psd = rng.uniform(0.5, 2, (records, 1, 1)) * np.outer(shape, np.arange(1, len(CHANNELS) + 1))
    channels = tuple(Channel(name, "g^2/Hz") for name in CHANNELS)
    return Spectra(psd * rng.lognormal(0, 0.1, psd.shape), frequency_hz, channels)


def make_table(seed):
    """Two groups that each pass through the three classes in 60 readings."""
    grades = np.tile(np.repeat([0, 1, 2], 20), 2)
    noise = np.random.default_rng(seed).normal(size=(len(grades), len(SENSORS)))
    return Observations(
        noise + np.outer(grades, [5, 0, 3, 0, 0]),
        tuple(map(Channel, SENSORS)),
        labels=np.array(CLASSES, dtype=object)[grades],
        groups=np.repeat(RECORDS, 60).astype(object),
        times=np.tile(np.arange(60), 2),
    )


def with_states(diagnosis):
    """A diagnosis whose rows were made up, with the states that follow from them."""
    if diagnosis.times is None or not diagnosis.ranking.is_ordered:
        return replace(diagnosis, states=None, latest=(), events=())
    states, latest = np.empty(len(diagnosis), int), []
    for group, rows in structures_of(diagnosis.groups, diagnosis.times):
        course = Course(group, diagnosis.ranking, diagnosis.times[rows], None)
        chances, is_unfamiliar = diagnosis.ranked_probabilities[rows], diagnosis.unfamiliar[rows]
        states[rows], own, _ = course.follow(chances, is_unfamiliar, "", -np.inf)
        latest.append(own)
    return replace(diagnosis, states=states, latest=tuple(latest))


class Parsed(HTMLParser):
    """A page's tags, their attributes, and its texts inside and outside the figures."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.texts, self.figure_texts = [], [], [], []
        self.command, self._in_command = "", False
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.attributes += attrs
        self._in_command |= tag == "pre"

    def handle_endtag(self, tag):
        self._in_command &= tag != "pre"

    def handle_data(self, data):
        if self._in_command:
            self.command += data
        elif self.tags[-1:] != ["style"]:
            (self.figure_texts if self.tags[-1:] == ["text"] else self.texts).append(data)

    @property
    def text(self):
        return " ".join(" ".join(self.texts).split())
