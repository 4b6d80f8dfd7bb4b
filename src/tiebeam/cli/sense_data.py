"""Reading the DATA argument of the commands that work on spectra."""

from pathlib import Path
from typing import TYPE_CHECKING

from tiebeam.cli.options import Reading
from tiebeam.errors import SettingsError

if TYPE_CHECKING:
    from tiebeam.data.spectra import Spectra
    from tiebeam.sensing.model import SensorModel


def read_history(
    data: list[Path],
    resolution_hz: float | None,
    band_hz: tuple[float, float] | None,
    phases: bool,
    reading: Reading,
    window_s: float | None = None,
) -> "Spectra":
    from tiebeam.data.spectra import WelchSettings
    from tiebeam.spectral.reading import read_spectra

    welch = WelchSettings(resolution_hz, band_hz)
    cross = None if phases else False
    found = read_spectra(data, welch=welch, cross=cross, window_s=window_s, options=reading)
    if found.welch is None and resolution_hz is not None:
        raise SettingsError(
            f"{found.source} holds spectra, whose resolution can't change. "
            "Leave out --resolution, or give time records."
        )
    return found if found.welch or band_hz is None else found.within_band(*band_hz)


def read_for_model(
    model: "SensorModel", data: list[Path], cross: bool | None, reading: Reading
) -> "Spectra":
    from tiebeam.sensing.alignment import welch_settings
    from tiebeam.spectral.reading import read_spectra

    names = [channel.name for channel in model.inputs + model.outputs] + list(model.loads)
    return read_spectra(
        data, welch=welch_settings(model), cross=cross, channels=names, options=reading
    )
