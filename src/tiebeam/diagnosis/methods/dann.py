"""The domain-adversarial neural network of Ganin et al. (JMLR 17, 2016)."""

from typing import ClassVar

import numpy as np

from tiebeam.diagnosis.methods.plan import Plan, Problem
from tiebeam.diagnosis.results.account import Account

ADVERSARIAL_WEIGHT = 0.3


class Dann:
    name: ClassVar[str] = "dann"
    needs_target: ClassVar[bool] = True
    needs_healthy: ClassVar[bool] = False

    def plan(self, problem: Problem, rng: np.random.Generator) -> Plan:
        weight = problem.settings.adversarial_weight
        reason = (
            "The adversary makes the target look like the source, classes and all. If the target "
            "is healthier than the source, this invents damage; the method 'auto' allows for that."
        )
        account = Account(
            "none", ADVERSARIAL_WEIGHT if weight is None else weight, reasons=(reason,)
        )
        return Plan(account, problem.source)
