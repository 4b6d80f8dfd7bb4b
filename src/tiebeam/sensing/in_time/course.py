"""How a time record's outputs went over time. The samples are read again only when needed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from tiebeam.data.channel import Channel, name_key
from tiebeam.data.points import opposite
from tiebeam.data.units import convert, signal_unit
from tiebeam.errors import SettingsError
from tiebeam.option_names import option
from tiebeam.sensing.in_time.bursts import BurstScan, shortest_stretch_s
from tiebeam.sensing.in_time.filters import filtered
from tiebeam.sensing.in_time.window_sums import PowerByRegion, WindowSums
from tiebeam.sensing.in_time.windows import Windows
from tiebeam.spectral.arrays import Complexes, Flags, Floats
from tiebeam.spectral.bands import power_widths_hz
from tiebeam.spectral.line_widths import line_widths_hz
from tiebeam.spectral.origins import Origin

if TYPE_CHECKING:
    from tiebeam.io.stream import RecordStream

_USUAL_WINDOW_S = 1.0
_LEAST_USUAL_PERIODS = 2  # of the line spacing, which make four averages
_NEARLY_ALL = 0.8  # of the predicted power


def _period_s(lines_hz: Floats) -> float:
    return 1 / float(np.median(line_widths_hz(lines_hz)))


def window_for(lines_hz: Floats, window_s: float | None) -> float | None:
    """The length of windows that was asked for, if these lines allow it."""
    period_s = _period_s(lines_hz)
    if window_s is not None and not period_s * (1 - 1e-6) <= window_s < np.inf:
        raise SettingsError(
            f"Lines {1 / period_s:g} Hz apart need windows of {period_s:g} s or more, not "
            f"{window_s:g} s. Choose another {option('window')}."
        )
    return window_s


@dataclass(frozen=True, eq=False)
class Followed:
    predicted: Windows
    measured: Windows | None  # of the outputs that the record holds too; 1 for the others
    history_psd: Floats  # (line, output): of the time history; 0 without one
    slow_power: Floats  # (output,): the history's variance below the lines
    fast_share: Floats  # (output,): its variance above the lines, over the rest
    input_variances: Floats  # (3, input): below, on and above the lines
    clipped: tuple[str, ...]  # of the channels that the outputs come from


@dataclass(frozen=True, eq=False, repr=False)
class Course:
    """Without `inputs`, the outputs are the record's own channels."""

    origin: Origin
    window_s: float | None  # None for the usual windows, and any burst that they would dilute
    frequency_hz: Floats
    outputs: tuple[Channel, ...]
    psd: Floats  # (line, output)
    inputs: tuple[Channel, ...]  # those that work
    input_psd: Floats  # (line, input)
    filters: Complexes | None  # (line, input, output); None where the phases are not known

    @property
    def length_s(self) -> float:
        """Of a window."""
        usual_s = max(_USUAL_WINDOW_S, _LEAST_USUAL_PERIODS * _period_s(self.frequency_hz))
        return self.window_s or usual_s

    @property
    def shortest_s(self) -> float:
        """Of a stretch that counts toward the maximum over windows."""
        return self.window_s or shortest_stretch_s(self.frequency_hz)

    @cached_property
    def is_stationary(self) -> bool:
        """A channel that was renamed since may be any of the record's."""
        held, unsteady = self.origin.channels, self.origin.unsteady
        if not unsteady or not self._knows_its_sources:
            return not unsteady
        places = filter(None, _places(self.inputs + self.outputs, held))
        return not any(held[column].name in unsteady for column, _ in places)

    @property
    def can_follow(self) -> bool:
        return self.origin.reopen is not None and self._knows_its_sources

    @cached_property
    def _knows_its_sources(self) -> bool:
        return all(_places(self.inputs or self.outputs, self.origin.channels))

    def has_history(self, with_slow: bool = False) -> Flags:
        """(output,): whether the time history holds nearly all of the predicted power.

        `with_slow` counts the power below the lines too, which only the history has.
        """
        if not self.can_follow or (self.inputs and self.filters is None):
            return np.zeros(len(self.outputs), bool)
        widths_hz = power_widths_hz(self.frequency_hz)
        slow = self.followed.slow_power * with_slow
        held, power = (widths_hz @ psd + slow for psd in (self.followed.history_psd, self.psd))
        found: Flags = (held > 0) & (held >= _NEARLY_ALL * power)
        return found

    def history(self, outputs: Sequence[int]) -> tuple[float, Iterator[Floats]]:
        """The sample rate in Hz, and blocks (sample, output) of some outputs in time."""
        stream = self._open(self.inputs or [self.outputs[n] for n in outputs])
        if not self.inputs:
            return stream.sample_rate_hz, iter(stream.blocks)
        assert self.filters is not None
        filters, rate_hz = self.filters[..., list(outputs)], stream.sample_rate_hz
        pieces = filtered(stream.blocks, rate_hz, self.frequency_hz, filters, beyond_lines=True)
        return rate_hz, (history for _, history in pieces)

    def _open(self, wanted: Sequence[Channel]) -> "RecordStream":
        """These channels, in the model's signs and units. One that is missing reads zero."""
        assert self.origin.reopen is not None
        stream = self.origin.reopen()
        columns, gains = np.zeros(len(wanted), int), np.zeros(len(wanted))
        for n, place in enumerate(_places(wanted, stream.channels)):
            if place:
                channel, (column, sign) = wanted[n], place
                signal = Channel(channel.name, signal_unit(channel.unit))
                ends = convert(np.arange(2.0), stream.channels[column], signal, stream.source)
                columns[n], gains[n] = column, sign * (ends[1] - ends[0])
        blocks = (np.nan_to_num(block[:, columns] * gains) for block in stream.blocks if len(block))
        return replace(stream, channels=tuple(wanted), blocks=blocks)

    def _side_by_side(self) -> "RecordStream":
        """The inputs, the measured outputs and, where there are filters, the time history."""
        stream = self._open(self.inputs + self.outputs)
        if self.filters is None:
            return stream
        rate_hz = stream.sample_rate_hz
        pieces = filtered(
            stream.blocks, rate_hz, self.frequency_hz, self.filters, beyond_lines=True
        )
        return replace(
            stream, channels=stream.channels + self.outputs, blocks=map(np.hstack, pieces)
        )

    def _burst_scan(self, stream: "RecordStream") -> BurstScan | None:
        if self.is_stationary:
            return None
        psd = np.hstack([self.input_psd, self.psd, self.psd])[:, : len(stream.channels)]
        longest_s = 0 if self.window_s else self.length_s
        return BurstScan(self.frequency_hz, psd, len(self.inputs), stream.sample_rate_hz, longest_s)

    @cached_property
    def followed(self) -> Followed:
        inputs, outputs, sources = len(self.inputs), len(self.outputs), self.inputs or self.outputs
        stream = self._side_by_side()
        regions = PowerByRegion(self.frequency_hz, stream.sample_rate_hz)
        is_clipped, scan = np.zeros(len(sources), bool), self._burst_scan(stream)

        def watched() -> Iterator[NDArray[np.float64]]:
            for block in stream.blocks:
                regions.add(block)
                is_clipped[_clipped(block[:, : len(sources)])] = True
                if scan:
                    scan.add(block)
                yield block

        sums = WindowSums(self, replace(stream, blocks=watched()))
        bursts = scan.bursts(stream.start_s) if scan else None
        clipped = tuple(sources[n].name for n in np.flatnonzero(is_clipped))
        measured, history = sums.outputs[..., :outputs], sums.outputs[..., -outputs:]
        history_psd = sums.mean_psd[:, -outputs:] * (self.filters is not None or not inputs)
        own = Windows(
            self.frequency_hz,
            sums.edges_s,
            sums.segments,
            measured,
            sums.scatter[..., inputs : inputs + outputs],
            np.zeros_like(self.psd),
            sums.input_range,
            bursts and bursts.of(np.arange(outputs), self.frequency_hz, np.zeros_like(self.psd)),
            is_fixed=self.window_s is not None,
        )
        variances, none = regions.variances(), np.zeros(outputs)
        if not inputs:
            return Followed(own, None, history_psd, variances[0], none, variances[:, :0], clipped)
        # What the filters don't carry is taken to rise and fall with the inputs.
        guessed = np.maximum(1 - history_psd / np.where(self.psd > 0, self.psd, np.inf), 0)
        factors = history * (1 - guessed).astype(np.float32)
        factors += sums.input_level[..., None] * guessed.astype(np.float32)
        of_inputs = np.median(sums.scatter[..., :inputs], axis=-1, keepdims=True)
        scatter = np.where(guessed < 0.5, sums.scatter[..., -outputs:], of_inputs)
        bursts = bursts and bursts.of(np.arange(-outputs, 0) - 1, self.frequency_hz, guessed)
        slow, on, fast = variances[:, -outputs:] * (self.filters is not None)
        return Followed(
            replace(own, factors=factors, guessed=guessed, scatter=scatter, bursts=bursts),
            own if variances[:, inputs : inputs + outputs].any() else None,
            history_psd,
            slow,
            fast / np.maximum(slow + on, 1e-300),
            variances[:, :inputs],
            clipped,
        )


def _clipped(block: NDArray[np.float64]) -> Flags:
    """(channel,), by the test that warns of it when a record is read."""
    from tiebeam.io.stream import is_clipped

    return is_clipped(block)


def _places(wanted: Sequence[Channel], held: Sequence[Channel]) -> list[tuple[int, int] | None]:
    """Each one's column and sign: by its name, as one that answers to that, or in reverse."""
    by_key = {name_key(opposite(own.name) or own.name): (n, -1) for n, own in enumerate(held)}
    by_key |= {key: (n, 1) for n, own in enumerate(held) for key in own.keys}
    by_key |= {own.key: (n, 1) for n, own in enumerate(held)}
    return [by_key.get(channel.key) for channel in wanted]
