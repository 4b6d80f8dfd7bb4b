"""The command that turns vibration records into a table for `diagnose`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from tiebeam.cli.console import say, say_table
from tiebeam.cli.files import say_grid
from tiebeam.cli.options import NO_WORKERS, Output, Reading, Workers
from tiebeam.cli.reporting import reporting, write_report
from tiebeam.errors import SettingsError, warn
from tiebeam.io.options import DEFAULT_READING
from tiebeam.io.outputs import check_outputs
from tiebeam.io.suffixes import check_table_suffix

if TYPE_CHECKING:
    from tiebeam.data.channel import Channel


@reporting("features", inputs=("records", "like", "reference"))
def features(
    records: list[Path],
    /,
    *,
    output: Output,
    modes: int | None = None,
    damping: bool = False,
    reference: Path | None = None,
    save_reference: Path | None = None,
    report: Path | None = None,
    window: float | None = None,
    label: str | None = None,
    group: str | None = None,
    bands_per_octave: int | None = None,
    peaks: int | None = None,
    like: Path | None = None,
    resolution: float | None = None,
    band: tuple[float, float] | None = None,
    reading: Reading = DEFAULT_READING,
    workers: Workers = NO_WORKERS,
) -> None:
    """Turn one structure's vibration records into a table of its natural frequencies, or levels.

    Parameters
    ----------
    records
        Time records or spectra, or folders of them.
    output
        The table to write, with one row a record. Start times, from the files or their names,
        become its `time`.
    modes
        How many modes to track, from the lowest up. By default the reference's, or up to three.
    damping
        Give each mode's damping too.
    reference
        A file from --save-reference. The modes keep the numbers that they have there.
    save_reference
        A .json file to write, against which later records can be tracked.
    report
        An .html page to write, with the modes over time.
    window
        Cut each record into windows of this many seconds, and write one row for each.
    label
        The damage state of these records, for the `label` column.
    group
        The structure's name, for the `group` column.
    bands_per_octave
        Give each channel's RMS and band levels: 1 for octaves, 3 for thirds, 0 for the RMS alone.
        Modes then need --modes.
    peaks
        Give each channel's RMS, band levels and this many peak frequencies. Modes then need
        --modes.
    like
        A diagnosis model, or a table of features, whose columns to make in place of those counts.
    resolution
        Line spacing in Hz of the spectra behind levels and peaks. Alone, it asks for levels.
    band
        Lowest and highest frequency in Hz.
    """
    check_table_suffix(output)
    # A reference may be brought up to date in place.
    old_reference = None if reference == save_reference else reference
    check_outputs([output, save_reference, report], [*records, like, old_reference])
    import numpy as np

    from tiebeam.data.spectra import WelchSettings
    from tiebeam.io.write import write_table
    from tiebeam.spectral.features import FeatureSettings
    from tiebeam.spectral.modes.reference import check_reference_name

    settings = FeatureSettings(
        modes=modes,
        damping=damping,
        reference=reference,
        bands_per_octave=bands_per_octave,
        peaks=peaks,
        window_s=window,
        like=None if like is None else _columns_of(like, reading),
        welch=WelchSettings(resolution, band),
        options=reading,
    )
    if (report or save_reference) and not settings.has_modes:
        raise SettingsError("--report and --save-reference are for modes. Ask for some: --modes 3.")
    if save_reference:
        check_reference_name(save_reference)
    with workers.start():
        found = settings.extract(records)
    table, history = found.table, found.history
    if label is not None:
        table = replace(table, labels=np.full(len(table), label, dtype=object))
    if group is not None:
        table = replace(table, groups=np.full(len(table), group, dtype=object))
    write_table(table.to_frame(), output)
    say(f"Wrote {output}: {len(table)} observations of {len(table.channels)} features.")
    if found.spectra:
        say_grid(found.spectra)
    if history is None:
        return
    say_table(*history.summary())
    if report:
        from tiebeam.report.modes.modes_page import modes_page

        write_report(modes_page(history), report)
        say(f"Wrote {report}.")
    if save_reference:
        history.reference.save(save_reference)
        say(f"Wrote {save_reference}. Give it as --reference with this structure's later records.")
    elif reference is None and like is None and history.reference.count:
        warn(
            "The modes are numbered from these records alone, and `diagnose` refuses a table "
            "whose numbers seem to differ. For more tables of this structure, add "
            "--save-reference FILE.json here, and give that file as --reference for the others."
        )


def _columns_of(path: Path, reading: Reading) -> "tuple[Channel, ...]":
    from tiebeam.diagnosis.schema import DIAGNOSIS_FILE
    from tiebeam.io.model_file.signature import is_model_file
    from tiebeam.io.read import read_observations

    if is_model_file(path):
        return DIAGNOSIS_FILE.load(path).columns
    return read_observations(path, reading.without_layout()).channels
