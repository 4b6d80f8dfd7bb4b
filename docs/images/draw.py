"""Draw the README's two pictures from the folder that `tiebeam demo` wrote: `make images`."""

import sys
from pathlib import Path

import matplotlib.style
from matplotlib.figure import Figure

import tiebeam
from tiebeam.report import figures
from tiebeam.report.drawing.svg import STYLE


def sensing(folder: Path) -> Figure:
    service = tiebeam.read_spectra(folder / "service.csv")
    prediction = tiebeam.load(folder / "model.tiebeam").predict(service)
    figure = Figure((10.5, 3.6), layout="constrained")
    left, right = figure.subplots(1, 2, width_ratios=(4, 3))
    figures.plot_spectrum(prediction, 0, "p9", log_frequency=False, ax=left)
    figures.plot_error(prediction, "p9", ax=right)
    retitle(left, "A point of a simulated shell, predicted from seven others")
    retitle(right, f"Its error in {len(prediction.records)} new records")
    return figure


def diagnosis(folder: Path) -> Figure:
    facade = tiebeam.read_observations(folder / "facade.csv")
    verdicts = tiebeam.load(folder / "model.tiebeam").diagnose(facade)
    first = tiebeam.simulate_wall("facade", runs=1)  # the first group of the demo's table
    figure = Figure((10.5, 4.1), layout="constrained")
    left, right = figure.subplots(1, 2, width_ratios=(1, 1.1))
    figures.plot_cracks(first, ax=left)
    figures.plot_probabilities(verdicts, first.runs[0].name, labels=facade.labels, ax=right)
    right.set_xlabel("Reading, in order of time")
    retitle(left, "A simulated facade, pushed until it cracks")
    retitle(right, "Its marked pier, diagnosed with a panel's labels")
    return figure


def retitle(ax, title: str) -> None:
    ax.set_title(title, loc="left", fontsize="medium", fontweight="bold", pad=24)


if __name__ == "__main__":
    demo = Path(sys.argv[1])
    with matplotlib.style.context(["default", STYLE]):
        for draw, job in ((sensing, "sense"), (diagnosis, "diagnose")):
            draw(demo / job).savefig(Path(__file__).with_name(f"{draw.__name__}.png"), dpi=100)
