"""A seeded suite of shifts between a labelled structure and an unlabelled one.

Each case crosses a family of damage, a width, a shift and the target's class shares. The truth
is known by construction, so the suite shows where adaptation helps and where it harms.
"""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.linalg import expm

SOURCE_ROWS = 800
CLASSES = 4
SHARES = {
    "even": (0.25, 0.25, 0.25, 0.25),
    "only first": (1, 0, 0, 0),
    "90% first": (0.9, 0, 0.05, 0.05),
    "first two": (0.5, 0.5, 0, 0),
    "mostly last": (0.05, 0.1, 0.25, 0.6),
    "no first": (0, 1 / 3, 1 / 3, 1 / 3),
}
# Offset in within-class deviations, deviation of the log gain, rotation in degrees.
SHIFTS = {
    "none": (0, 0, 0),
    "offset": (1, 0, 0),
    "large offset": (4, 0, 0),
    "gain": (0, 0.4, 0),
    "rotation": (0, 0, 35),
    "all": (1, 0.25, 20),
}


@dataclass(frozen=True)
class Case:
    """`family` is "growing" (healthy to severe along a curve), "states" (a healthy cluster and
    three damaged ones) or "places" (four damage locations, none healthy)."""

    family: str
    width: int
    shift: str
    shares: str
    target_rows: int = 400

    @property
    def name(self) -> str:
        size = f"{self.target_rows} × {self.width}"
        return f"{self.family}, {size}, shift: {self.shift}, classes: {self.shares}"

    @property
    def has_healthy(self) -> bool:
        return self.family != "places"

    def draw(self, seed: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Source rows, their classes, target rows and their classes."""
        rng = np.random.default_rng([seed, zlib.crc32(self.name.encode())])
        axes = np.linalg.qr(rng.normal(size=(self.width, 4)))[0].T
        # More sensors see more of the damage, but each sees less of it.
        axes *= (self.width / 4) ** 0.2
        loads = rng.normal(size=(2, self.width)) * 0.5
        centres = np.linalg.qr(rng.normal(size=(4, 4)))[0] * rng.uniform(2.5, 4, (4, 1))
        level, unit = rng.normal(size=self.width) * 3, np.exp(rng.normal(size=self.width))

        def rows(labels: np.ndarray) -> np.ndarray:
            if self.family == "growing":
                stage = labels + rng.uniform(size=len(labels))
                path = [2.5 * stage, 2 * np.sin(1.2 * stage), 0.5 * (stage - 2) ** 2, 0 * stage]
                signal = np.stack(path, axis=1) - (5, 0, 0, 0)
            else:
                signal = centres[labels] - centres.mean(axis=0)
            noise = rng.standard_t(8, size=(len(labels), self.width)) * 0.6
            return signal @ axes + rng.normal(size=(len(labels), 2)) @ loads + noise

        source_labels = rng.permutation(np.arange(SOURCE_ROWS) % CLASSES)
        counts = np.round(np.array(SHARES[self.shares]) * self.target_rows).astype(int)
        target_labels = rng.permutation(np.repeat(np.arange(CLASSES), counts))
        source, target = rows(source_labels), self._shifted(rows(target_labels), axes, rng)
        return (source + level) * unit, source_labels, (target + level) * unit, target_labels

    def _shifted(self, rows: np.ndarray, axes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        offset, log_gain, degrees = SHIFTS[self.shift]
        # Turn the directions that carry the damage, among themselves and toward others.
        others = rng.normal(size=(min(4, self.width - 4), self.width))
        span = np.linalg.qr(np.vstack([axes, others]).T)[0]
        skew = rng.normal(size=(span.shape[1],) * 2)
        skew -= skew.T
        turn = expm(skew * np.radians(degrees) / np.linalg.norm(skew, 2))
        rows = rows + rows @ span @ (turn - np.eye(len(turn))) @ span.T
        gain = np.exp(log_gain * (rng.normal(size=self.width) + 0.7 * rng.normal()))
        # Part of an offset lies along the damage itself: the part that misleads most.
        along = 0.5 * rng.normal(size=4) @ axes
        return rows * gain + offset * (0.8 * rng.normal(size=self.width) + along)


def cases() -> Iterator[Case]:
    """Every shift with every set of shares, then other widths and a few dozen target rows."""
    families = ("growing", "states", "places")
    for row, shift in enumerate(SHIFTS):
        for column, shares in enumerate(SHARES):
            yield Case("growing", 12, shift, shares)
            yield Case(families[1 + (row + column) % 2], 12, shift, shares)
    for turn, (width, rows) in enumerate([(4, 400), (100, 400), (2000, 400), (12, 40)]):
        for row, shift in enumerate(("none", "offset", "all")):
            for column, shares in enumerate(("even", "only first", "90% first")):
                yield Case(families[(turn + row + column) % 3], width, shift, shares, rows)
