"""Refuses values that are valid numbers but no real wall: MPa for Pa, kN for N, degrees for tan."""

from tiebeam.errors import SettingsError
from tiebeam.simulate.masonry.wall import Loading, Wall

_MOST_FRICTION = 2.0
# Fracture energy over strength. Mortar has about 0.1 mm; with far more, no crack counts as damage.
_WIDEST_SOFTENING_M = 0.01


def check_plausible(wall: Wall) -> None:
    if problems := _too_small(wall) + _odd_joints(wall) + _unused(wall.loading):
        raise SettingsError(f"The wall '{wall.name}': {' '.join(problems)}")


def _too_small(wall: Wall) -> list[str]:
    stress = 1e3, "0.5 MPa is 0.5e6 Pa"
    weight = 3e3, "1800 kg/m³ is 18e3 N/m³"
    line_load = 200, "30 kN/m is 30e3 N/m"
    values = {
        "top.precompression_pa": (wall.top.precompression_pa.mean, *stress),
        "top.live_precompression_pa": (wall.top.live_precompression_pa, *stress),
        "bricks.tensile_strength_pa": (wall.bricks.tensile_strength_pa.mean, *stress),
        "joints.compressive_strength_pa": (wall.joints.compressive_strength_pa.mean, *stress),
        "bricks.unit_weight_n_per_m3": (wall.bricks.unit_weight_n_per_m3, *weight),
        "members.unit_weight_n_per_m3": (wall.members.unit_weight_n_per_m3, *weight),
        "joints.crushing_energy_n_per_m": (
            wall.joints.crushing_energy_n_per_m.mean,
            100,
            "10 N/mm is 10e3 N/m",
        ),
        "bricks.fracture_energy_n_per_m": (
            wall.bricks.fracture_energy_n_per_m.mean,
            1,
            "0.06 N/mm is 60 N/m",
        ),
    }
    for i, floor in enumerate(wall.floors, 1):
        values[f"floors[{i}].dead_load_n_per_m"] = (floor.dead_load_n_per_m.mean, *line_load)
        values[f"floors[{i}].live_load_n_per_m"] = (floor.live_load_n_per_m, *line_load)
    return [
        f"{key} is {value:g}, under {least:g}. Check the units: {example}."
        for key, (value, least, example) in values.items()
        if 0 < value < least
    ]


def _odd_joints(wall: Wall) -> list[str]:
    joints, problems = wall.joints, []
    for key, energy in (
        ("tensile_strength_pa", joints.tensile_fracture_energy_n_per_m),
        ("cohesion_pa", joints.shear_fracture_energy_n_per_m),
    ):
        if energy.mean > _WIDEST_SOFTENING_M * (strength_pa := getattr(joints, key).mean):
            problems.append(
                f"joints.{key} is {strength_pa:g}, so low for its fracture energy that a joint "
                "would never count as cracked. Check the units: 0.1 MPa is 0.1e6 Pa. Dry joints "
                "take 1 Pa and 1e-4 N/m."
            )
    if joints.friction.mean > _MOST_FRICTION:
        problems.append(
            f"joints.friction is {joints.friction.mean:g}, over {_MOST_FRICTION:g}. Give the "
            "coefficient, not the angle: 35° is 0.7."
        )
    return problems


def _unused(loading: Loading) -> list[str]:
    return [
        f"loading.{key} has no effect on a top displacement. Delete it, or choose 'inertial'."
        for key in ("base_acceleration_g", "top_acceleration_g")
        if loading.kind != "inertial" and getattr(loading, key) != Loading.model_fields[key].default
    ]
