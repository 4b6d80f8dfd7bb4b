"""The virtual sensors' time histories, filtered from the inputs by the transmissibility."""

from dataclasses import replace

import numpy as np

from tiebeam.data.channel import Channel, find_channels, turned
from tiebeam.data.recording import Recording
from tiebeam.data.units import convert, signal_unit
from tiebeam.errors import DataError, SettingsError, check_type, list_names, warn
from tiebeam.sensing.alignment import welch_settings
from tiebeam.sensing.methods.transmissibility import TransmissibilityPredictor
from tiebeam.sensing.model import SensorModel
from tiebeam.sensing.predict import predict_spectra
from tiebeam.spectral.arrays import Complexes
from tiebeam.spectral.bands import power_widths_hz
from tiebeam.spectral.line_widths import line_widths_hz

_LEAST_COHERENT_SHARE = 0.8


def check_phases_known(model: SensorModel) -> None:
    if not model.uses_cross:
        raise SettingsError(
            "This model knows no phases, so it can't give a time history. Fit it on time records "
            "or FRFs, with the method auto or transmissibility."
        )


def _filters(model: SensorModel, is_familiar: bool) -> Complexes:
    """(line, input, output): those tuned on the history or, under other loads, the plain ones."""
    parts = model.from_cross.predictor.parts() if model.from_cross else ()
    tuned = next((p for p in parts if isinstance(p, TransmissibilityPredictor)), None)
    if tuned is not None and (is_familiar or model.relations.cross is None):
        return tuned.filters
    assert model.relations.cross is not None
    return model.relations.cross.given(tuple(range(len(model.inputs)))).transmissibility()


def predict_time_history(model: SensorModel, recording: Recording) -> Recording:
    """The part of each output that is coherent with the inputs, within the model's band."""
    from scipy import fft

    from tiebeam.spectral.welch import estimate_spectra

    check_type(recording, Recording, "Give one time record, such as from read_recordings.")
    check_phases_known(model)
    names, where = [channel.name for channel in model.inputs], recording.source
    facing, signs = turned(recording.channels, names, where)
    recording = replace(recording, samples=recording.samples * signs, channels=facing)
    columns = find_channels(recording.channels, names, where, "A time history needs every input.")
    spectra = estimate_spectra([recording], welch_settings(model), cross=True)
    prediction = predict_spectra(model, spectra)
    if faults := [finding.message for finding in prediction.findings if finding.cause == "phase"]:
        raise DataError(
            f"{where}: {faults[0]}. A time history needs true phases. Correct the record, or fit "
            "a model on the other sensors."
        )
    if failed := [finding.channel for finding in prediction.findings if finding.channel]:
        raise DataError(
            f"{where} has a failed sensor, {list_names(failed)}, and a time history needs every "
            "input. Fit a model on the other sensors."
        )

    lines, widths = prediction.frequency_hz, line_widths_hz(prediction.frequency_hz)
    filters = _filters(model, prediction.standing(recording.name) == "yes")
    filters = filters[np.isin(model.frequency_hz, lines)]
    # Padding by two filter lengths keeps the end of the record from wrapping into its start.
    padding = 2 * int(recording.sample_rate_hz / widths.min())
    length = fft.next_fast_len(len(recording.samples) + padding, real=True)
    fine_hz = fft.rfftfreq(length, 1 / recording.sample_rate_hz)
    inside = (fine_hz >= lines[0] - widths[0] / 2) & (fine_hz <= lines[-1] + widths[-1] / 2)
    summed = np.zeros((len(fine_hz), len(model.outputs)), complex)
    for n, (column, channel) in enumerate(zip(columns, model.inputs, strict=True)):
        wanted = Channel(channel.name, signal_unit(channel.unit))
        signal = convert(recording.samples[:, column], recording.channels[column], wanted, where)
        spectrum = fft.rfft(signal - signal.mean(), length)[inside]
        for output in range(len(model.outputs)):
            gain = np.interp(fine_hz[inside], lines, filters[:, n, output].astype(complex))
            summed[inside, output] += gain * spectrum
    channels = tuple(Channel(c.name, signal_unit(c.unit)) for c in model.outputs)
    samples = fft.irfft(summed, length, axis=0)[: len(recording.samples)]
    history = Recording(
        samples, recording.sample_rate_hz, channels, recording.name, recording.start_s
    )

    widths = power_widths_hz(lines)
    carried = widths @ estimate_spectra([history], welch_settings(model), cross=False).psd[0]
    for channel, power, expected in zip(channels, carried, widths @ prediction.psd[0], strict=True):
        if power < _LEAST_COHERENT_SHARE * expected:
            warn(
                f"{where}: the time history of '{channel.name}' holds only {power / expected:.0%} "
                "of its predicted power, so it understates peaks. The rest is not coherent with "
                "the inputs."
            )
    return history
