"""The virtual sensors' time histories, filtered from the inputs by the transmissibility."""

from dataclasses import replace

import numpy as np

from tiebeam.data.channel import Channel, find_channels, turned
from tiebeam.data.recording import Recording
from tiebeam.data.units import convert, signal_unit
from tiebeam.errors import DataError, SettingsError, check_type, list_names, warn
from tiebeam.sensing.alignment import welch_settings
from tiebeam.sensing.in_time.filters import filtered, filters_of
from tiebeam.sensing.model import SensorModel
from tiebeam.sensing.predict import predict_spectra
from tiebeam.spectral.bands import power_widths_hz

_LEAST_COHERENT_SHARE = 0.8


def check_phases_known(model: SensorModel) -> None:
    if not model.uses_cross:
        raise SettingsError(
            "This model knows no phases, so it can't give a time history. Fit it on time records "
            "or FRFs, with the method auto or transmissibility."
        )


def predict_time_history(model: SensorModel, recording: Recording) -> Recording:
    """The part of each output that is coherent with the inputs, within the model's band."""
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

    lines = prediction.frequency_hz
    filters = filters_of(model, tuple(range(len(model.inputs))))
    assert filters is not None
    signals = [
        convert(recording.samples[:, n], facing[n], Channel(c.name, signal_unit(c.unit)), where)
        for n, c in zip(columns, model.inputs, strict=True)
    ]
    filters, rate_hz = filters[np.isin(model.frequency_hz, lines)], recording.sample_rate_hz
    pieces = filtered([np.transpose(signals)], rate_hz, lines, filters)
    samples = np.concatenate([outputs for _, outputs in pieces]).astype(np.float64)
    channels = tuple(Channel(c.name, signal_unit(c.unit)) for c in model.outputs)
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
