"""Predict two points of a simulated shell from the other seven, and write the report."""

import tiebeam
from tiebeam.report.pages import prediction_page

# With your own files: history = tiebeam.read_spectra("campaign.csv"), and so for service.
shell = tiebeam.ShellDescription(measurement={"max_frequency_hz": 1000, "lines": 251})
history = tiebeam.simulate_shell(shell, runs=15, loads=False)
service = tiebeam.simulate_shell(shell, runs=3, seed=1, loads=False)

sensor = tiebeam.VirtualSensor(outputs=["p8", "p9"]).fit(history)
sensor.save("shell.tiebeam")
print(sensor.describe())

prediction = tiebeam.load("shell.tiebeam").predict(service)
print(tiebeam.rms_levels(prediction, ["overall"])[["record", "channel", "rms", "unit"]])

limit = tiebeam.Specification(frequency_hz=[100, 300, 1000], psd=[0.2, 1.0, 1.0])
print(tiebeam.margins(prediction, limit)[["record", "channel", "margin_db", "verdict"]])

prediction_page(prediction, sensor.model_, limit).write("shell.html")
