"""The `diagnose predict` command."""

from contextlib import ExitStack
from pathlib import Path

from tiebeam.cli.console import say
from tiebeam.cli.diagnose_summary import say_diagnosis
from tiebeam.cli.options import Names, Output, Reading
from tiebeam.cli.reporting import reporting, write_report
from tiebeam.errors import SettingsError
from tiebeam.io.atomic import atomic_output
from tiebeam.io.options import DEFAULT_READING
from tiebeam.io.outputs import check_outputs, with_contents
from tiebeam.io.suffixes import check_table_suffix

ASKED_TO_BE_TOLD = 3


def _check_outside(tables: list[Path | None], data: tuple[Path, ...]) -> None:
    folders = {path.resolve() for path in data}
    for table in filter(None, tables):
        if table.resolve().parent in folders:
            raise SettingsError(
                f"{table} lies in a folder of the data, so the next run would take it for "
                "readings. Write it to another folder."
            )


@reporting("diagnose predict", inputs=("model", "data", "log"))
def predict(
    model: Path,
    /,
    *data: Path,
    output: Output,
    events: Path | None = None,
    json: Path | None = None,
    log: Path | None = None,
    as_of: str | None = None,
    miss_cost: float | None = None,
    fail_on: Names = (),
    report: Path | None = None,
    reading: Reading = DEFAULT_READING,
) -> int:
    """Diagnose new readings: each row, each structure's state, and the events behind it.

    Parameters
    ----------
    model
        Model file from `diagnose fit`.
    data
        Tables, or folders of tables, which may overlap. Columns match by name.
    output
        Table to write, with one row for each row of the data.
    events
        Table to write, with one row for each change, trend, step of one sensor and gap.
    json
        File to write each structure's latest state to, with the events.
    log
        Table of what you know: a gauge replaced, a repair, an earthquake to test for.
    as_of
        The time that the latest states are for, such as `now`. Otherwise, the last row's.
    miss_cost
        What damage called healthy costs, in false alarms, in place of the model's.
    fail_on
        Exit with 3 if a latest state is one of these, or a worse class. `changed` is any change.
    report
        A web page to write, PAGE.html, with the conclusion, figures and checksums.
    """
    for table_path in filter(None, (output, events)):
        check_table_suffix(table_path)
    named = [output, events, json, report]
    check_outputs(named, with_contents([model, log, *data]))
    _check_outside([output, events], data)
    from tiebeam.diagnosis.inputs.log import Log
    from tiebeam.diagnosis.predict import diagnose_table
    from tiebeam.diagnosis.schema import DIAGNOSIS_FILE
    from tiebeam.io.read import read_observations
    from tiebeam.io.write import write_json, write_table

    fitted = DIAGNOSIS_FILE.load(model)
    fitted = fitted if miss_cost is None else fitted.with_miss_cost(miss_cost)
    declared = None if log is None else Log.read(log, reading)
    table = read_observations(data, reading)
    diagnosis = diagnose_table(fitted, table, declared, as_of)
    has_failed = bool(fail_on) and diagnosis.has_reached(*fail_on)
    with ExitStack() as outputs:
        write_table(diagnosis.as_objects(), outputs.enter_context(atomic_output(output)))
        if events is not None:
            write_table(diagnosis.events_frame(), outputs.enter_context(atomic_output(events)))
        if json is not None:
            write_json(diagnosis.to_dict(), outputs.enter_context(atomic_output(json)))
        if report is not None:
            from tiebeam.report.diagnosis.diagnosis_page import diagnosis_page

            write_report(diagnosis_page(diagnosis, fitted, table.labels), report)
    say_diagnosis(diagnosis, fitted)
    say(f"Wrote {', '.join(str(path) for path in named if path)}")
    return ASKED_TO_BE_TOLD if has_failed else 0
