"""One run: gravity, small events, a push, cycles or a settlement, and the unloading after each."""

from collections import deque

import numpy as np
from threadpoolctl import threadpool_limits

from tiebeam.errors import FitError, SettingsError
from tiebeam.simulate.masonry.factors import Vector
from tiebeam.simulate.masonry.histories import history
from tiebeam.simulate.masonry.mesh import Mesh
from tiebeam.simulate.masonry.readout import Readout, Row
from tiebeam.simulate.masonry.results import WallRun
from tiebeam.simulate.masonry.solver import Convergence, Equilibrium, Solver
from tiebeam.simulate.masonry.specimen import Specimen, build_specimen
from tiebeam.simulate.masonry.vibration import Vibration
from tiebeam.simulate.masonry.wall import CLASSES, Wall

USUAL_CONVERGENCE = Convergence()
_RUNAWAY_SHARE = 0.1  # of the wall's height
_SMALL_EVENT_SHARE = 0.9  # of the largest base shear at which the wall was still undamaged


def make_solver(
    wall: Wall, specimen: Specimen, convergence: Convergence = USUAL_CONVERGENCE
) -> Solver:
    return Solver(specimen, _RUNAWAY_SHARE * wall.height_m, convergence)


def check_gravity(wall: Wall, mesh: Mesh) -> None:
    """Refuse a wall that, with its mean materials, can't carry its dead and live load."""
    specimen = build_specimen(wall, mesh)
    solver = make_solver(wall, specimen, Convergence(tolerance=1e-4, most_cuts=1))
    try:
        solver.load(solver.unloaded(), specimen.loads.gravity_n(1.0), 0.0)
    except FitError as error:
        raise SettingsError(
            f"The wall '{wall.name}' fails under gravity alone: {error}. Check the units of its "
            "loads and strengths, and put lintels over its openings."
        ) from error


def analyse_run(
    wall: Wall,
    mesh: Mesh,
    seed: int,
    index: int,
    residual: bool,
    convergence: Convergence = USUAL_CONVERGENCE,
) -> WallRun:
    """Run number `index` of a campaign. Its under-load readings don't depend on `residual`."""
    # Threads would change the order of sums, and with it the last digits.
    with threadpool_limits(1):
        return _Analysis(wall, mesh, seed, index, residual, convergence).run()


class _Analysis:
    def __init__(
        self,
        wall: Wall,
        mesh: Mesh,
        seed: int,
        index: int,
        residual: bool,
        convergence: Convergence,
    ) -> None:
        self.wall, self.index, self.wants_residual = wall, index, residual
        # With the name among the seeds, run 0 of two structures is not of the same bricks.
        random = np.random.default_rng([seed, index, *wall.name.encode()])
        building, events, occupancy, self.sensor_random = random.spawn(4)
        self.action, self.sign = wall.loading.of_run(index)
        specimen = build_specimen(wall, mesh, building)
        self.specimen = specimen.on_soil(mesh) if self.action == "settlement" else specimen
        self.solver = make_solver(wall, self.specimen, convergence)
        self.push_time = wall.loading.small_events
        self.events = events.uniform([-1, 0], [1, 1], (self.push_time, 2))  # shear, live share
        self.later_live_shares = occupancy.uniform(size=self.push_time + 2 * wall.loading.steps + 1)
        self.path = [(0.0, 0.0)]

        self.under_load: list[Row] = []
        self.residual: list[Row] = []
        self.origin_m = self.solver.unloaded().displacements_m
        self.vibration: Vibration | None = None
        self.readings_lost = 0
        self.onset_cracks = np.full((len(CLASSES), len(mesh.segments_m)), np.nan, np.float32)
        self.final_cracks = np.zeros(len(mesh.segments_m), np.float32)

    def run(self) -> WallRun:
        failure = ""
        loads = self.specimen.loads
        try:
            gravity_n = loads.gravity_n(loads.usual_live_share)
            standing = self.solver.load(self.solver.unloaded(), gravity_n, 0.0)
            if self.wall.frequencies:
                self.vibration = Vibration(self.specimen, standing, self.wall.frequencies.modes)
        except FitError as error:
            failure = f"under gravity {error}"
        else:
            self.origin_m = standing.displacements_m
            try:
                self._act(standing)
            except FitError as error:
                failure = str(error)
            self._shake(standing)

        readout = Readout(self.wall, self.sensor_random)
        under_load, residual = readout.readings(self.under_load, self.residual)
        return WallRun(
            name=f"{self.wall.name}{self.index:03}",
            action=self.action,
            path=np.array(self.path),
            under_load=under_load,
            residual=residual,
            onset_cracks=self.onset_cracks,
            final_cracks=self.final_cracks,
            full_shear_n=loads.full_shear_n,
            failure=failure,
            readings_lost=self.readings_lost,
            iterations=self.solver.iterations,
        )

    def _act(self, standing: Equilibrium) -> None:
        loading, time = self.wall.loading, self.push_time
        self._record(time, standing)
        recoveries_m: deque[Vector] = deque(maxlen=2)
        self._unload(time, standing, recoveries_m)
        for reach, state in history(self.wall, self.solver, standing, self.action, self.sign):
            displacement_m = self.solver.displacement_m(state.displacements_m - self.origin_m)
            self.path.append((displacement_m, state.shear_n))
            if not reach:
                recoveries_m.clear()
                continue
            time += 1
            last = self._record(time, state) >= loading.stop_at_damage
            if last or reach % loading.residual_every == 0:
                self._unload(time, state, recoveries_m)
            if last:
                return

    def _record(self, time: int, state: Equilibrium) -> float:
        row = self._row(time, state, self.specimen.loads.usual_live_share)
        self.under_load.append(row)
        self.final_cracks = self.specimen.bond_lost(state.joints).astype(np.float32)
        onset = self.onset_cracks[int(self.wall.thresholds.grade(row.damage))]
        if np.isnan(onset[0]):
            onset[:] = self.final_cracks
        return row.damage

    def _shake(self, standing: Equilibrium) -> None:
        """Small events, each on the wall as built. The push tells how small they must be."""
        sound = (row for row in self.under_load if row.damage < self.wall.thresholds.slight)
        limit_n = _SMALL_EVENT_SHARE * max((abs(row.base_shear_n) for row in sound), default=0.0)
        for time, (share, live_share) in enumerate(self.events):
            gravity_n = self.specimen.loads.gravity_n(live_share)
            try:
                state = self.solver.load(standing, gravity_n, share * limit_n)
            except FitError:
                self.readings_lost += 1
            else:
                self.under_load.append(self._row(time, state, live_share))
                self._unload(time, state, deque())

    def _unload(self, time: int, state: Equilibrium, recoveries_m: deque[Vector]) -> None:
        """Take a residual reading on a branch from `state`, under a live load of its own.

        `recoveries_m` holds how the wall sprang back the last two times. Extending their trend
        halves the iterations.
        """
        if not (self.wants_residual or self.vibration):
            return
        live_share = self.later_live_shares[time]
        gravity_n = self.specimen.loads.gravity_n(live_share)
        guess_m = 2 * recoveries_m[1] - recoveries_m[0] if len(recoveries_m) == 2 else None
        try:
            released = self.solver.load(state, gravity_n, 0.0, guess_m)
            row = self._row(time, released, live_share)
            if self.vibration:
                row.frequency_hz[:] = self.vibration.frequencies_hz(released, live_share)
        except FitError:
            self.readings_lost += 1
            return
        self.under_load[-1].frequency_hz[:] = row.frequency_hz
        if self.wants_residual:
            self.residual.append(row)
        from_live_m = self.solver.sag_m(gravity_n - state.gravity_n)
        recoveries_m.append(released.displacements_m - state.displacements_m - from_live_m)

    def _row(self, time: int, state: Equilibrium, live_share: float) -> Row:
        moved_m = state.displacements_m - self.origin_m
        return Row(
            time=time,
            in_push=time >= self.push_time,
            true_microstrain=1e6 * (self.specimen.strains @ state.displacements_m),
            crack_mm=1e3 * (self.specimen.crack_widths @ moved_m),
            tilt_mrad=1e3 * (self.specimen.tilts @ moved_m),
            frequency_hz=np.full(
                self.wall.frequencies.modes if self.wall.frequencies else 0, np.nan
            ),
            base_shear_n=state.shear_n,
            displacement_m=self.solver.displacement_m(moved_m),
            settlement_m=state.settlement_m,
            live_share=live_share,
            damage=float(self.specimen.damage_weights @ self.specimen.bond_lost(state.joints)),
        )
