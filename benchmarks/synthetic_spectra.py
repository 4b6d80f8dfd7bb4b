"""Spectra of any size. As a program, it fits them: RECORDS LINES INPUTS OUTPUTS."""

import sys

import numpy as np

import tiebeam


def synthetic(records, lines, inputs, outputs):
    """Four uncorrelated loads through smooth random gains, with 0.5 dB of scatter."""
    rng = np.random.default_rng(0)
    channels = inputs + outputs
    periods, phases = rng.uniform(20, 80, (channels, 4)), rng.uniform(0, 7, (channels, 4))
    gains = 10 ** np.sin(np.arange(lines)[:, None, None] / periods + phases)
    psd = np.empty((records, lines, channels))
    for record in psd:
        record[:] = gains @ 10 ** rng.uniform(-1, 1, 4) * 10 ** rng.normal(0, 0.05, record.shape)
    return tiebeam.Spectra(psd, np.arange(1.0, lines + 1), tuple(f"c{n}" for n in range(channels)))


if __name__ == "__main__":
    size = [int(word) for word in sys.argv[1:]]
    tiebeam.VirtualSensor([f"c{n}" for n in range(size[-1])]).fit(synthetic(*size))
