"""The states that a wall goes through in a push, in cycles or in a settlement."""

from collections.abc import Callable, Iterator

from tiebeam.simulate.masonry.factors import Vector
from tiebeam.simulate.masonry.loading import Action
from tiebeam.simulate.masonry.solver import Equilibrium, Solver
from tiebeam.simulate.masonry.wall import Wall

Move = Callable[[Equilibrium, float, Vector | None], Equilibrium]


def history(
    wall: Wall, solver: Solver, start: Equilibrium, action: Action, sign: int
) -> Iterator[tuple[int, Equilibrium]]:
    """Each state after its reach: how many steps out it is if it goes further than ever, else 0."""
    loading = wall.loading
    if action == "cycles":
        yield from _cycles(wall, solver, start, sign)
    elif action == "settlement" and wall.settlement:
        step_m = wall.settlement.depth_m / loading.steps
        yield from enumerate(settlement_steps(solver, start, step_m, loading.steps), 1)
    else:
        step_m = sign * (loading.displacement_m or 0.0) / loading.steps
        yield from enumerate(push_steps(solver, start, step_m, loading.steps), 1)


def push_steps(
    solver: Solver, start: Equilibrium, step_m: float, steps: int
) -> Iterator[Equilibrium]:
    """The equilibrium after each of equal steps of displacement."""
    return _equal_steps(solver.push, start, step_m, steps)


def settlement_steps(
    solver: Solver, start: Equilibrium, step_m: float, steps: int
) -> Iterator[Equilibrium]:
    return _equal_steps(solver.settle, start, step_m, steps)


def _equal_steps(
    move: Move, start: Equilibrium, step_m: float, steps: int
) -> Iterator[Equilibrium]:
    change_m = None
    for _ in range(steps):
        reached = move(start, step_m, change_m)
        change_m, start = reached.displacements_m - start.displacements_m, reached
        yield reached


def _cycles(
    wall: Wall, solver: Solver, start: Equilibrium, sign: int
) -> Iterator[tuple[int, Equilibrium]]:
    at_m, last_step_m, change_m = 0.0, 0.0, None
    for goal_m, reach in wall.loading.cyclic_path(sign):
        step_m = goal_m - at_m
        # A wall that turns back unloads elastically, whatever it did in the last step.
        reached = solver.push(start, step_m, change_m if step_m * last_step_m > 0 else None)
        change_m, start = reached.displacements_m - start.displacements_m, reached
        at_m, last_step_m = goal_m, step_m
        yield reach, reached
