"""Keys of a wall's description that don't fit together, each with the nearest valid value.

The wall may be salvaged from a faulty file, so each check stands in its own `if_known`.
"""

from collections.abc import Iterator
from itertools import combinations
from typing import TYPE_CHECKING

from tiebeam.simulate.masonry.parts import TOLERANCE_M, Rectangle, Top
from tiebeam.simulate.masonry.survey import DERIVED_KEYS
from tiebeam.simulate.salvage import if_known

if TYPE_CHECKING:
    from tiebeam.simulate.masonry.wall import Wall

MOST_UNKNOWNS = 250_000
_MOST_DRIFT = 0.05


def contradictions(wall: "Wall") -> Iterator[str]:
    with if_known():
        if size := wrong_size(wall):
            yield size  # every level and length would be called wrong too
        else:
            yield from _geometry(wall)
    yield from _loading(wall)
    yield from _settlement(wall)
    yield from _materials(wall)
    with if_known():
        if not (wall.smart_bricks or wall.crack_meters or wall.tiltmeters or wall.frequencies):
            yield (
                "the wall has no sensor. Add [smart_bricks], [crack_meters], [tiltmeters] or "
                "[frequencies]"
            )


def wrong_size(wall: "Wall") -> str:
    courses = wall.height_m / wall.bricks.height_m
    half_bricks = courses * max(2 * wall.length_m / wall.bricks.length_m, 1)
    nodes_in_each = (2 * wall.mesh_refinement + 1) * (wall.mesh_refinement + 1)
    if (unknowns := 2 * nodes_in_each * half_bricks) > MOST_UNKNOWNS:
        return (
            f"the wall's outline needs about {unknowns:,.0f} unknowns, and the limit is "
            f"{MOST_UNKNOWNS:,}. Check that lengths are in metres, lower mesh_refinement, "
            "or model a part of the wall"
        )
    if min(wall.length_m, wall.height_m) < max(wall.bricks.length_m / 2, wall.bricks.height_m):
        return "the wall is smaller than a brick. Give every length in metres"
    return ""


def _geometry(wall: "Wall") -> Iterator[str]:
    if _in_course(wall, wall.height_m):
        course_m = wall.bricks.height_m
        below_m = wall.height_m // course_m * course_m
        yield (
            f"height_m is {wall.height_m:g}, inside a course. End the wall on a bed joint, such as "
            f"{below_m:.9g} or {below_m + course_m:.9g} m. Nearest valid: "
            f"height_m = {_level_m(wall, wall.height_m):.9g}"
        )
    fitted: dict[str, Rectangle] = {}
    corrected = set()
    for table in ("openings", "lintels", "ring_beams"):
        for i, part in enumerate(getattr(wall, table, ()), 1):
            with if_known():
                given = part.across(wall.length_m) if table == "ring_beams" else part
                fitted[f"{table}[{i}]"] = _fitted(wall, given)
                for mistake in _misfit(wall, f"{table}[{i}]", given):
                    corrected.add(f"{table}[{i}]")
                    yield mistake
    with if_known():
        yield from _misfit(wall, "monitored_region", wall.monitored_region)
    for i, floor in enumerate(getattr(wall, "floors", ()), 1):
        with if_known():
            if fault := _off_level(wall, floor.y_m):
                nearest_m = max(_level_m(wall, floor.y_m), wall.bricks.height_m)
                yield f"floors[{i}] {fault}. Nearest valid: y_m = {nearest_m:.9g}"
    # As they will lie once corrected, so that a correction brings no new mistake.
    for (key, part), (other_key, other) in combinations(fitted.items(), 2):
        if part.overlaps(other):
            moved = ", once corrected as above" if {key, other_key} & corrected else ""
            yield f"{key} overlaps {other_key}{moved}. {_way_out(wall, other_key, other, part)}"


def _in_course(wall: "Wall", y_m: float) -> bool:
    course_m = wall.bricks.height_m
    return abs(y_m - round(y_m / course_m) * course_m) > TOLERANCE_M / 4


def _level_m(wall: "Wall", y_m: float) -> float:
    """The nearest bed joint of the wall."""
    return round(min(y_m, wall.height_m) / wall.bricks.height_m) * wall.bricks.height_m


def _off_level(wall: "Wall", y_m: float) -> str:
    if y_m > max(wall.height_m, _level_m(wall, y_m)) + TOLERANCE_M:
        return f"is at y = {y_m:g} m, above the wall"
    if _in_course(wall, y_m) or y_m > _level_m(wall, y_m) + TOLERANCE_M:
        return f"is at y = {y_m:g} m, inside a course"
    return ""


def _faults(wall: "Wall", part: Rectangle) -> list[str]:
    _, bottom_m, right_m, top_m = part.bounds_m
    levels = {"bottom": _off_level(wall, bottom_m), "top": _off_level(wall, top_m)}
    faults = [f"its {edge} {fault}" for edge, fault in levels.items() if fault]
    if right_m > wall.length_m + TOLERANCE_M:
        faults.append(f"it reaches x = {right_m:g} m, past the wall's end at {wall.length_m:g} m")
    return faults


def _fitted(wall: "Wall", part: Rectangle) -> Rectangle:
    """The nearest rectangle that lies in the wall and between bed joints."""
    if not _faults(wall, part):
        return part
    course_m, width_m = wall.bricks.height_m, min(part.width_m, wall.length_m)
    bottom_m = min(_level_m(wall, part.y_m), _level_m(wall, wall.height_m) - course_m)
    height_m = max(_level_m(wall, part.y_m + part.height_m) - bottom_m, course_m)
    x_m = min(part.x_m, wall.length_m - width_m)
    return Rectangle.model_construct(x_m=x_m, y_m=bottom_m, width_m=width_m, height_m=height_m)


def _misfit(wall: "Wall", key: str, part: Rectangle) -> Iterator[str]:
    if faults := _faults(wall, part):
        changes = [
            f"{name} = {value:.9g}"
            for name, value in _fitted(wall, part)
            if abs(value - getattr(part, name)) > TOLERANCE_M / 100
        ]
        yield f"{key}: {', and '.join(faults)}. Nearest valid: {', '.join(changes)}"


def _way_out(wall: "Wall", key: str, part: Rectangle, other: Rectangle) -> str:
    """The shortest move after which `part` only touches `other`."""
    left_m, bottom_m, right_m, top_m = other.bounds_m
    moves = [
        (abs(value - getattr(part, name)), name, value)
        for name, values, room_m in (
            ("x_m", (left_m - part.width_m, right_m), wall.length_m - part.width_m),
            (
                "y_m",
                (bottom_m - part.height_m, top_m),
                _level_m(wall, wall.height_m) - part.height_m,
            ),
        )
        for value in values
        if -TOLERANCE_M < value < room_m + TOLERANCE_M
    ]
    if not moves:
        return "Shrink one; they may touch"
    _, name, value = min(moves)
    return f"They may touch. Nearest valid: {key}.{name} = {abs(round(value, 9)):.9g}"


def _loading(wall: "Wall") -> Iterator[str]:
    with if_known():
        pushed_at_top = wall.loading.kind == "top-displacement"
        if wall.top.condition == "free" and (pushed_at_top or wall.top != Top()):
            yield (
                "a free top has no beam to push or to precompress. Set top.condition to "
                "'cantilever' or 'not-rotating', or use inertial loading and floors"
            )
    for key in ("kind", "displacement_m"):
        with if_known():
            if wall.loading.is_lateral and getattr(wall.loading, key) is None:
                yield f"loading.{key}: this key is required for a push or cycles"
    with if_known():
        yield from _too_far(wall, "loading.displacement_m", wall.loading.displacement_m or 0)
    with if_known():
        if wall.loading.residual_every > (steps := wall.loading.steps):
            yield f"loading.residual_every exceeds loading.steps. Nearest valid: {steps}"


def _too_far(wall: "Wall", key: str, distance_m: float) -> Iterator[str]:
    if distance_m > (most_m := _MOST_DRIFT * wall.height_m) * (1 + 1e-9):
        yield (
            f"{key} is {distance_m:g} m, over 5% of the wall's height, where a small-displacement "
            f"model fails. Give it in metres. Nearest valid: {most_m:.9g}"
        )


def _settlement(wall: "Wall") -> Iterator[str]:
    with if_known():
        settles = "settlement" in wall.loading.action
        if settles and not wall.settlement:
            yield "loading.action has a settlement. Add [settlement] with x_m, width_m and depth_m"
        if wall.settlement and not settles:
            yield '[settlement] has no effect. Add "settlement" to loading.action, or delete it'
    if not (settlement := getattr(wall, "settlement", None)):
        return
    with if_known():
        yield from _too_far(wall, "settlement.depth_m", settlement.depth_m)
    with if_known():
        if (right_m := settlement.x_m + settlement.width_m) > wall.length_m + TOLERANCE_M:
            width_m = min(settlement.width_m, wall.length_m)
            yield (
                f"settlement reaches x = {right_m:g} m, past the wall's end. Nearest valid: "
                f"x_m = {wall.length_m - width_m:.9g}, width_m = {width_m:.9g}"
            )
    with if_known():
        if settlement.width_m + settlement.ramp_m < 0.001:
            yield "settlement has no extent. Give it a width_m or a ramp_m"


def _materials(wall: "Wall") -> Iterator[str]:
    if not (masonry := getattr(wall, "masonry", None)):
        return
    for table, keys in DERIVED_KEYS.items():
        with if_known():
            if twice := [key for key in keys if key in getattr(wall, table).model_fields_set]:
                yield f"[masonry] derives {', '.join(twice)}. Delete them from [{table}]"
    with if_known():
        strength_pa, brick_pa = masonry.compressive_strength_pa.mean, masonry.brick_strength_pa.mean
        if strength_pa > brick_pa:
            yield (
                f"masonry.compressive_strength_pa is {strength_pa:g}, above its bricks' "
                f"{brick_pa:g}. brick_strength_pa is their strength in compression, not in tension"
            )
