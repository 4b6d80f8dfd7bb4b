"""Which channels are known in service, which are predicted, and which measure the loads."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from tiebeam.data.channel import Channel, find_channels
from tiebeam.data.spectra import Spectra
from tiebeam.data.units import signal_unit
from tiebeam.errors import SettingsError, list_names, warn
from tiebeam.option_names import option
from tiebeam.spectral.arrays import Flags

_LOAD_UNITS = ("N", "kN", "lbf", "Pa", "kPa", "psi")
Names = str | Channel | Iterable[str | Channel]


def as_names(names: Names | None) -> list[str]:
    """A lone name is a list of one, not a list of letters."""
    if names is None:
        return []
    listed = [names] if isinstance(names, str | Channel) else names
    return [name.name if isinstance(name, Channel) else str(name) for name in listed]


def suspected_loads(spectra: Spectra) -> Flags:
    """(channel,): those in units of force or pressure."""
    return np.array([signal_unit(channel.unit) in _LOAD_UNITS for channel in spectra.channels])


@dataclass(frozen=True)
class Roles:
    """Positions of the known, predicted and load channels in some spectra."""

    inputs: list[int]
    outputs: list[int]
    loads: list[int]

    @classmethod
    def assign(
        cls,
        spectra: Spectra,
        outputs: Names,
        inputs: Names | None = None,
        loads: Names = (),
    ) -> "Roles":
        """Without `inputs`, every channel that is neither an output nor a load is one."""
        named = {"outputs": as_names(outputs), "inputs": as_names(inputs), "loads": as_names(loads)}
        if not named["outputs"]:
            raise SettingsError(f"Name the channels to predict with {option('outputs')}.")
        found = {
            role: find_channels(
                spectra.channels, names, spectra.source, f"Choose among them with {option(role)}."
            )
            for role, names in named.items()
        }
        role_by_position: dict[int, str] = {}
        for role, positions in found.items():
            for position in positions:
                if position in role_by_position:
                    raise SettingsError(
                        f"{spectra.source}: channel '{spectra.channels[position].name}' is listed "
                        f"in {option(role_by_position[position])} and again in {option(role)}. "
                        "List it once: a predicted channel can't also be a known one."
                    )
                role_by_position[position] = role
        _check_band_names(spectra, found["outputs"])
        if not named["inputs"]:
            found["inputs"] = [n for n in range(len(spectra.channels)) if n not in role_by_position]
            _warn_of_loads(spectra, found["inputs"], found["outputs"])
        if not found["inputs"]:
            raise SettingsError(
                f"{spectra.source} has no channel left to predict from. Name fewer outputs."
            )
        return cls(**found)

    @classmethod
    def in_order(cls, inputs: int, outputs: int) -> "Roles":
        """For spectra that hold so many inputs, then so many outputs, and nothing else."""
        return cls(list(range(inputs)), list(range(inputs, inputs + outputs)), [])

    @property
    def responses(self) -> list[int]:
        return self.inputs + self.outputs


def _warn_of_loads(spectra: Spectra, inputs: list[int], outputs: list[int]) -> None:
    is_load = suspected_loads(spectra)
    suspects = [spectra.channels[n].name for n in inputs if is_load[n]]
    if suspects and outputs and not any(is_load[n] for n in outputs):
        warn(
            f"{list_names(suspects)} look like loads, but count as inputs, which must be measured "
            f"in service too. If they won't be, add {option('loads', suspects)}."
        )


def _check_band_names(spectra: Spectra, outputs: list[int]) -> None:
    names = {spectra.channels[n].key: spectra.channels[n].name for n in outputs}
    if taken := [
        names[key + end] for key in names for end in ("_low", "_high") if key + end in names
    ]:
        raise SettingsError(
            f"The output {list_names(taken)} has the name of another output's band. Rename that "
            "channel, or predict it with a model of its own."
        )
