"""Speed of the sensing chain, fit and prediction, as ratios to peers in the same run."""

import os
import subprocess
import sys
import tempfile
import time
import warnings
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from sensing_tasks import SHELL_OUTPUTS, run_parts
from tables import print_table

import tiebeam
from tiebeam.sensing.methods.line_features import LineFeatures
from tiebeam.sensing.training.history import History
from tiebeam.sensing.training.roles import Roles

LINES, RECORDS, INPUTS, OUTPUTS, UNITS, STEPS = 1601, 15, 7, 2, 16, 20
BATCH = 32


def best_seconds(work, repeats=3):
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times)


def campaign():
    return tiebeam.simulate_shell(runs=RECORDS, loads=False)


def peer_data(spectra):
    """Centred log PSDs (line, record, channel), scaled to about one."""
    db = 10 * np.log10(spectra.psd.swapaxes(0, 1) + 1e-30)
    db = ((db - db.mean(axis=1, keepdims=True)) / 5).astype(np.float32)
    return db[..., :INPUTS], db[..., INPUTS:]


def scikit_learn_seconds(known, wanted, epochs, warm_start, lines):
    """Time for all lines, scaled up from the first few. Every epoch is run."""
    from sklearn.neural_network import MLPRegressor

    network = MLPRegressor(
        hidden_layer_sizes=(UNITS,),
        activation="tanh",
        max_iter=epochs,
        n_iter_no_change=10**9,
        learning_rate_init=0.01,
        warm_start=warm_start,
    )
    with warnings.catch_warnings(action="ignore"):
        seconds = best_seconds(lambda: [network.fit(known[n], wanted[n]) for n in range(lines)], 2)
    return seconds * LINES / lines


def pytorch_seconds(known, wanted, lines=100):
    import torch

    hidden = torch.nn.Sequential(
        torch.nn.Linear(INPUTS, UNITS), torch.nn.Tanh(), torch.nn.Linear(UNITS, OUTPUTS)
    )
    linear = torch.nn.Linear(INPUTS, OUTPUTS, bias=False)
    optimiser = torch.optim.Adam([*hidden.parameters(), *linear.parameters()], 0.01, fused=True)

    def chain():
        for x, y in zip(torch.tensor(known[:lines]), torch.tensor(wanted[:lines]), strict=True):
            for _ in range(STEPS):
                optimiser.zero_grad()
                torch.nn.functional.mse_loss(hidden(x) + linear(x), y).backward()
                optimiser.step()

    return best_seconds(chain, 2) * LINES / lines


def chain_seconds(spectra, chains):
    """Time for each chain, once compiled, with its features made and every line's weights kept."""
    from tiebeam.sensing.methods.networks.chain import Chains

    history = History.of(spectra, Roles.assign(spectra, SHELL_OUTPUTS))
    features = LineFeatures.fit(history, neighbours=False, regime=False, removes_level=True)
    view, rng = features.of(history.readings.db), np.random.default_rng(0)
    trainer = Chains(history, view, np.full(OUTPUTS, 5.0), STEPS, True, chains > 1, rng)
    lanes = max(1, chains // 2)
    records, penalties = np.ones((lanes, RECORDS), bool), np.ones((lanes, 2))
    return (
        best_seconds(lambda: trainer.run(records, penalties, [slice(0, LINES)], lanes), 4) / chains
    )


def peak_gflops():
    matrix = np.random.default_rng(0).random((3000, 3000), np.float32)
    return 2 * 3000**3 / best_seconds(lambda: matrix @ matrix) / 1e9


def chains(_):
    spectra = campaign()
    known, wanted = peer_data(spectra)
    peers = {"scikit-learn, warm_start": scikit_learn_seconds(known, wanted, STEPS, True, 200)}
    if find_spec("torch"):
        peers["PyTorch loop"] = pytorch_seconds(known, wanted)
    ours = {f"tiebeam, each of {n}": chain_seconds(spectra, n) for n in (1, BATCH)}
    # Multiply-adds: the first layer forward and for its gradient, the readout once more.
    first_layer = (INPUTS + 2) * (UNITS + OUTPUTS)
    flop = 2 * RECORDS * (2 * first_layer + 3 * UNITS * OUTPUTS) * STEPS * LINES
    peak = peak_gflops()
    rows = [(name, f"{seconds:.1f}", "", "") for name, seconds in peers.items()]
    for name, seconds in ours.items():
        share = f"{flop / seconds / 1e9 / peak:.1%}"
        rows.append((name, f"{seconds:.3f}", f"{min(peers.values()) / seconds:.0f}×", share))
    headings = ["Chain", "Seconds", "Against the faster peer", f"Share of {peak:.0f} GFLOP/s"]
    print_table(f"One chain: {LINES} lines, {STEPS} steps a line", headings, rows)


def whole_commands(_):
    spectra = campaign()
    peer = scikit_learn_seconds(*peer_data(spectra), 300, False, 30)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        tiebeam.write_spectra(spectra, folder / "history.csv")
        tiebeam.write_spectra(spectra.take_records([0]), folder / "one.csv")
        environment = os.environ | {"JAX_COMPILATION_CACHE_DIR": str(folder / "compiled")}

        def python(*arguments):
            command = [sys.executable, *arguments]
            return lambda: subprocess.run(
                command, cwd=folder, env=environment, check=True, capture_output=True
            )

        def compiled():
            return len(list((folder / "compiled").glob("*-cache")))

        fit = python(
            "-m", "tiebeam", "sense", "fit", "history.csv", "--outputs", "p8,p9", "-o", "m"
        )
        cold, first = best_seconds(fit, 1), compiled()
        warm, second = best_seconds(fit, 1), compiled() - first
        predict = python("-m", "tiebeam", "sense", "predict", "m", "one.csv", "-o", "p.csv")
        pandas, predicting = (
            best_seconds(python("-c", "import pandas"), 7),
            best_seconds(predict, 7),
        )
    rows = [
        ("scikit-learn, a network a line, 300 epochs", f"{peer:.0f}", "", ""),
        ("sense fit, first run", f"{cold:.1f}", f"{peer / cold:.1f}× faster", first),
        ("sense fit, second run", f"{warm:.1f}", f"{peer / warm:.1f}× faster", second),
        ("import pandas", f"{pandas:.2f}", "", ""),
        (
            "sense predict, one record",
            f"{predicting:.2f}",
            f"{predicting / pandas:.2f}× as long",
            "",
        ),
    ]
    print_table("Whole processes", ["Work", "Seconds", "Ratio", "Loops compiled"], rows)


if __name__ == "__main__":
    run_parts(__doc__, {"chains": chains, "commands": whole_commands})
