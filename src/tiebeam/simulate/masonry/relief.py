"""The forces that joints shed by cracking, sliding and crushing, in trial moves from one state.

Most of a wall is intact and far from its strength, so only the rest goes through the joint law.
"""

from dataclasses import fields

import numpy as np
from numpy.typing import NDArray

from tiebeam.simulate.masonry.joint_law import CAP_SHEAR_WEIGHT, JointLaw, JointState, Points

_NEAR = 0.7  # points at this share of their strength are watched too, so the choice seldom changes


class Relief:
    def __init__(self, law: JointLaw, state: JointState, areas_m2: Points) -> None:
        self._law, self._state, self._areas_m2 = law, state, areas_m2
        normal, shear = law.normal_stiffness_pa_per_m, law.shear_stiffness_pa_per_m
        # The share of each strength that an intact point uses, for its movement or the square.
        self._rates = np.array(
            [
                normal / law.tensile_strength_pa,
                normal * law.friction / law.cohesion_pa,
                shear / law.cohesion_pa,
                (normal / state.cap_pa) ** 2,
                (shear / state.cap_pa) ** 2 * CAP_SHEAR_WEIGHT,
            ],
            np.float32,
        )
        self._forces_n = np.zeros((2, len(areas_m2)))
        self._is_watched = np.zeros(len(areas_m2), bool)
        is_cracked = state.widest_m > law.intact().widest_m
        self._watch(is_cracked | (state.wear > 0) | (state.crushing_m > 0))

    def forces_n(self, movements_m: Points) -> Points:
        """Elastic less true forces, normal and then shear. The next call overwrites them."""
        movements_m = movements_m.reshape(2, -1)
        opening, sliding = movements_m.astype(np.float32)
        cracks, unloads, slips, crushes, shears = self._rates
        used = np.maximum(opening * cracks, opening * unloads + np.abs(sliding) * slips)
        np.maximum(used, opening**2 * crushes + sliding**2 * shears, out=used)
        if used.max() > 1:
            self._watch(used > _NEAR)
        at, law = self._at, self._watched_law
        opening_m, sliding_m = movements_m.take(at, axis=1)
        normal_pa, shear_pa, _ = law.respond(self._watched_state, opening_m, sliding_m)
        (normal_n, shear_n), areas_m2 = self._forces_n, self._areas_m2[at]
        normal_n[at] = (law.normal_stiffness_pa_per_m * opening_m - normal_pa) * areas_m2
        shear_n[at] = (law.shear_stiffness_pa_per_m * sliding_m - shear_pa) * areas_m2
        return self._forces_n.ravel()

    def _watch(self, more: NDArray[np.bool_]) -> None:
        self._is_watched |= more
        self._at = at = np.flatnonzero(self._is_watched)
        self._rates[:, more] = 0
        self._watched_law = JointLaw(*(getattr(self._law, f.name)[at] for f in fields(JointLaw)))
        self._watched_state = JointState(*(values[at] for values in self._state))
