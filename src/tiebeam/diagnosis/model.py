"""A fitted diagnosis model. It runs on NumPy alone."""

from dataclasses import dataclass, replace

from tiebeam.data.channel import Channel
from tiebeam.diagnosis.faults.failed_readings import DeadSensor
from tiebeam.diagnosis.inputs.classes import Classes
from tiebeam.diagnosis.inputs.numbering import Numbering
from tiebeam.diagnosis.inputs.resistance import Gauges
from tiebeam.diagnosis.monitoring.model import Monitor
from tiebeam.diagnosis.results.account import Account
from tiebeam.diagnosis.results.states import WITHOUT_SOURCE
from tiebeam.diagnosis.rows.model import RowModel
from tiebeam.diagnosis.settings import Settings
from tiebeam.errors import list_names
from tiebeam.version import __version__


@dataclass(frozen=True, eq=False, repr=False)
class DiagnosisModel:
    """With a monitor, the row model classifies changes from the baseline, and not readings."""

    columns: tuple[Channel, ...]  # of the source or, without one, of the healthy rows
    settings: Settings
    rows: RowModel | None  # with a source
    monitor: Monitor | None  # with healthy rows that had times
    gauges: Gauges | None
    no_baseline: str = ""  # why healthy rows gave none
    fitted_by: str = __version__
    numberings: tuple[Numbering, ...] = ()  # of the modes in the tables of the fit

    @property
    def classes(self) -> Classes:
        return WITHOUT_SOURCE if self.rows is None else self.rows.classes

    @property
    def account(self) -> Account:
        """What the method chose, and why."""
        return Account("none") if self.rows is None else self.rows.account

    @property
    def sensors(self) -> tuple[Channel, ...]:
        return self.monitor.sensors if self.monitor else self.rows.sensors if self.rows else ()

    @property
    def environment(self) -> tuple[Channel, ...]:
        return (
            self.monitor.conditions if self.monitor else self.rows.environment if self.rows else ()
        )

    @property
    def left_out(self) -> tuple[DeadSensor, ...]:
        return () if self.rows is None else self.rows.left_out

    @property
    def cautions(self) -> tuple[str, ...]:
        return self.account.cautions + (self.monitor.cautions if self.monitor else ())

    def with_miss_cost(self, cost: float) -> "DiagnosisModel":
        return replace(self, settings=replace(self.settings, miss_cost=cost))

    def describe(self) -> list[tuple[str, str]]:
        """Labelled lines of text about the model."""
        facts = [("Model", f"damage diagnosis, fitted by tiebeam {self.fitted_by}")]
        if self.monitor is not None:
            facts += self.monitor.describe(self.settings.false_alarms_a_year)
        elif self.classes.has_healthy:
            why = self.no_baseline or "a new fit on healthy rows that have times would add one"
            facts.append(("Baseline", f"none, so drift and weather can read as damage: {why}"))
        if self.gauges is not None:
            names = list_names(channel.name for channel in self.gauges.resistances)
            facts.append(("Resistances", f"{names}, with the gauge factor {self.gauges.factor:g}"))
        if self.rows is None:
            facts.append(("Sensors", list_names((s.heading for s in self.sensors), most=24)))
            facts.append(("Classes", "none, for want of a source: changes are found, not graded"))
        else:
            facts += self.rows.describe(self.settings)
        return [(label, text) for label, text in facts if text]

    def __repr__(self) -> str:
        sizes = f"{len(self.sensors)} sensors, {len(self.classes)} classes"
        return f"<DiagnosisModel: {self.settings.method}, {sizes}>"
