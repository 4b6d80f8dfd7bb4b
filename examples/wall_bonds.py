"""Push one panel in two bonds, and draw the cracks and the curves into a figure of your own."""

import matplotlib.pyplot as plt

import tiebeam
from tiebeam.report import figures

gothic = tiebeam.simulate_wall("panel", runs=2)
running = tiebeam.simulate_wall(gothic.wall.changed(bond="running"), runs=2)

figure, axes = plt.subplots(2, 2, figsize=(10, 8), layout="constrained")
for campaign, (above, below) in zip((gothic, running), axes.T, strict=True):
    figures.plot_cracks(campaign, ax=above)
    figures.plot_load_displacement(campaign, ax=below)
    above.set_xlabel(f"x [m], in {campaign.wall.bond} bond")
    print(campaign.wall.bond, [f"{run.peak_shear_n / 1e3:.0f} kN" for run in campaign.runs])
figure.savefig("bonds.png")
