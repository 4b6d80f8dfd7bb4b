"""Both jobs on the CPU and on a GPU: how long they take, and how closely they agree."""

import time

import jax
import numpy as np
from synthetic_spectra import synthetic
from tables import print_table

import tiebeam
from tiebeam.simulate.masonry.case_study.tables import load_case_study


def on_each_device(work):
    """Each device's result and the time of its second run, which doesn't compile."""
    found = []
    for platform in ("cpu", "gpu"):
        # The global setting, unlike the context manager, reaches the training threads.
        jax.config.update("jax_default_device", jax.devices(platform)[0])
        work()
        started = time.perf_counter()
        found.append((work(), time.perf_counter() - started))
    (cpu, cpu_s), (gpu, gpu_s) = found
    return abs(cpu - gpu), f"{cpu_s:.1f}", f"{gpu_s:.1f}"


def sense(name, spectra, outputs):
    past, new = spectra.take_records(range(5, len(spectra.records))), spectra.take_records(range(5))

    def work():
        return 10 * np.log10(tiebeam.VirtualSensor(outputs).fit(past).predict(new).psd + 1e-30)

    gaps, *seconds = on_each_device(work)
    return name, *seconds, f"{np.sqrt(np.mean(gaps**2)):.1e} dB RMS, {gaps.max():.1e} dB at most"


def diagnose(name, source, target):
    def work():
        classifier = tiebeam.DamageClassifier(random_state=0)
        classifier.fit(source.features, source.labels, X_target=target.features)
        return classifier.predict_proba(target.features)

    gaps, *seconds = on_each_device(work)
    return name, *seconds, f"probabilities {gaps.mean():.1e} on average, {gaps.max():.1e} at most"


if __name__ == "__main__":
    print(f"JAX {jax.__version__} on {jax.devices('gpu')[0].device_kind}")
    rows = [
        sense("sense, the shell", tiebeam.simulate_shell(runs=20, loads=False), ["p8", "p9"]),
        sense(
            "sense, 500 records of 24 channels, 256 lines",
            synthetic(505, 256, 20, 4),
            ["c0", "c1", "c2", "c3"],
        ),
        diagnose("diagnose, panel to facade", *map(load_case_study, ("panel", "facade"))),
    ]
    print_table("The default fit", ["Work", "CPU seconds", "GPU seconds", "Difference"], rows)
