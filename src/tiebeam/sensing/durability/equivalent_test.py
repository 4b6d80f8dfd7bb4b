"""The test level that does a service life's fatigue damage in a stated time."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tiebeam.data.channel import Channel
from tiebeam.data.units import psd_unit
from tiebeam.errors import DataError, SettingsError, list_names, warn
from tiebeam.sensing.durability.breakpoints import (
    USUAL_BREAKPOINTS,
    between,
    enclose,
    mean_square,
    rounded_up,
)
from tiebeam.sensing.durability.envelopes import DerivedLevel, floored
from tiebeam.sensing.durability.mission import (
    MISSION,
    SECONDS_AN_HOUR,
    MissionLike,
    check_positive,
)
from tiebeam.sensing.durability.oscillators import Oscillators
from tiebeam.sensing.durability.response_spectra import (
    USUAL_Q,
    USUAL_SLOPE,
    ResponseSpectra,
    metres_a_unit,
    rayleigh_moment,
    response_spectra,
)
from tiebeam.sensing.results.measured import Responses
from tiebeam.spectral.arrays import Floats

_STEPS_A_CELL = 4
_ROUNDS = 8  # more would sharpen the curve into spikes, which breakpoints only fill again
# A resonator at either end feels only half its band. These lines rise together to make that up.
_END = 4
_LEEWAY = np.log(4)  # more would open notches, which a sharper resonance could fall into
_ALLOWANCE = 10 ** (0.5 / 10)  # for the spectral method, and the scatter of a random test
_HARSH = 2.0  # times the response in service


@dataclass(frozen=True, eq=False)
class _Shaker:
    """A Gaussian test that is given by its PSD at the natural frequencies, and ends with them."""

    lines_hz: Floats
    power_weights: Floats  # (oscillator, line)
    severity_weights: Floats

    @classmethod
    def of(cls, oscillators: Oscillators, seconds: float, slope: float) -> "_Shaker":
        first_hz, last_hz = oscillators.natural_hz[[0, -1]]
        edges_hz = np.geomspace(first_hz, last_hz, _STEPS_A_CELL * len(oscillators.natural_hz))
        lines_hz = np.sqrt(edges_hz[:-1] * edges_hz[1:])
        weights = oscillators.moment_weights(edges_hz[:-1], edges_hz[1:], 0)
        # Larsen and Lutes' single moment, which unlike the narrow-band formula doesn't flatter a
        # broad response.
        by_line = (lines_hz * seconds * rayleigh_moment(slope)) ** (2 / slope)
        return cls(lines_hz, weights, weights * by_line / _ALLOWANCE)

    def rms(self, breaks_hz: Floats, psd: Floats) -> Floats:
        return np.sqrt(self.power_weights @ between(self.lines_hz, breaks_hz, psd))

    def severity(self, breaks_hz: Floats, psd: Floats) -> Floats:
        """(oscillator,): its sure damage to the power of 2 / slope, which grows as the PSD does."""
        return self.severity_weights @ between(self.lines_hz, breaks_hz, psd)

    def tightened(self, breaks_hz: Floats, psd: Floats, wanted: Floats) -> tuple[Floats, Floats]:
        """A resonator feels a whole band, so the lines may cut through the curve's sharp peaks.

        The breakpoints move a little, to lower both the RMS and the mean excess in decibels.
        """
        from scipy.optimize import NonlinearConstraint, minimize

        start, power = np.log([breaks_hz, psd]), mean_square(breaks_hz, psd)
        gaps = np.diff(start[0]) / 3
        room = np.array([np.r_[0, np.minimum(gaps[:-1], gaps[1:]), 0], np.full(len(psd), _LEEWAY)])

        def moved(shares: Floats) -> tuple[Floats, Floats]:
            factors = np.exp(room * shares.reshape(2, -1))
            return breaks_hz * factors[0], psd * factors[1]

        def excess(shares: Floats) -> NDArray[np.float64]:
            return np.asarray(np.log(self.severity(*moved(shares)) / wanted), np.float64)

        def cost(shares: Floats) -> float:
            return float(excess(shares).mean() + mean_square(*moved(shares)) / power)

        found = minimize(
            cost,
            np.zeros(start.size),
            method="SLSQP",
            bounds=[(-1.0, 1.0)] * start.size,
            constraints=[NonlinearConstraint(excess, 0, np.inf)],
            options={"maxiter": 30, "ftol": 1e-3},
        )
        return moved(found.x)


def equivalent_level(
    data: Responses,
    mission: MissionLike,
    test_hours: float,
    q: float = USUAL_Q,
    slope: float = USUAL_SLOPE,
    *,
    breakpoints: int = USUAL_BREAKPOINTS,
) -> DerivedLevel:
    """The level that does at least the mission's damage in `test_hours`, at every resonance.

    It meets the upper 90% bound of the fatigue damage spectrum, and holds no safety factor.
    `data`, `mission`, `q` and `slope` are as for `response_spectra`.
    """
    check_positive(test_hours, "The test time")
    service = response_spectra(data, q, slope, mission=mission)
    return level_for_damage(service, test_hours, breakpoints)


def level_for_damage(service: ResponseSpectra, test_hours: float, breakpoints: int) -> DerivedLevel:
    if service.records[-1] != MISSION:
        raise SettingsError("An equivalent test needs a mission: the hours of each record.")
    natural_hz, slope = service.natural_hz, service.slope
    if not np.isfinite(service.fds[:, -1]).all():
        is_open = ~np.isfinite(service.fds[2, :-1]).all(axis=(1, 2))
        names = list_names((service.records[n] for n in np.flatnonzero(is_open)), 4)
        raise DataError(
            f"The damage of {names} has no upper bound, so no test can be said to do it. A record "
            "that is not stationary must be given as its samples, and none may be clipped or "
            "unfamiliar. Leave it out of the mission, or add such a record to the history."
        )
    shaker = _Shaker.of(Oscillators(natural_hz, service.q), SECONDS_AN_HOUR * test_hours, slope)
    likely, _, most = (
        service.fds[:, -1] ** (2 / slope) / metres_a_unit(natural_hz, service.channels) ** 2
    )
    required, found, overtest_db, harshness = floored(most, service.channels), [], [], []
    for n, wanted in enumerate(required.T.copy()):
        psd = wanted / shaker.severity(natural_hz, np.ones(len(natural_hz)))
        for _ in range(_ROUNDS):
            factors = wanted / shaker.severity(natural_hz, psd)
            for end in (slice(_END), slice(-_END, None)):
                factors[end], psd[end] = factors[end].max(), psd[end].mean()
            psd = psd * factors
        required[:, n] = psd = np.maximum(psd, 1e-8 * psd.max())
        breaks_hz, levels = shaker.tightened(*enclose(natural_hz, psd, breakpoints), wanted)
        breaks_hz[1:-1] = [float(f"{hz:.4g}") for hz in breaks_hz[1:-1]]
        # Whatever the search found, this scaling makes it just enough everywhere.
        levels = rounded_up(levels * (wanted / shaker.severity(breaks_hz, levels)).max())
        found.append((breaks_hz, levels))
        ratios = (
            _ALLOWANCE
            * shaker.severity(breaks_hz, levels)
            / np.maximum(likely[:, n], 1e-8 * wanted)
        )
        overtest_db.append(10 * np.log10([np.median(ratios), ratios.max()]))
        rms = shaker.rms(breaks_hz, levels)
        harshness.append(np.median(rms / np.maximum(service.vrs[0, -1, :, n], 1e-300)))
    if harsh := [
        c.name for c, own in zip(service.channels, harshness, strict=True) if own > _HARSH
    ]:
        warn(
            f"In {test_hours:g} h, the test shakes {list_names(harsh, 4)} up to "
            f"{max(harshness):.1f} times as hard as the roughest service. That can break what "
            "service never would, and leans on the S-N slope. Consider a longer test."
        )
    typical_db, most_db = np.transpose(overtest_db)
    return DerivedLevel(
        tuple(found),
        tuple(Channel(channel.name, psd_unit(channel.unit)) for channel in service.channels),
        natural_hz,
        required,
        {"Equal damage": required},
        f"does the damage of {service.duration_s[-1] / SECONDS_AN_HOUR:,g} h of service in "
        f"{test_hours:g} h, for Q = {service.q:g} and a slope of {slope:g}",
        {"overtest_db": typical_db, "most_overtest_db": most_db, "harshness": np.array(harshness)},
        service.assumes[-1],
    )
