"""Learn damage on a simulated panel, diagnose a facade without its labels, and score the result."""

from sklearn.metrics import classification_report

import tiebeam
from tiebeam.report.pages import diagnosis_page
from tiebeam.simulate.masonry.case_study.tables import load_case_study

# With your own files: panel = tiebeam.read_observations("panel.csv").to_frame()
panel, facade = (load_case_study(name).to_frame() for name in ("panel", "facade"))
truth = facade.pop("label")

classes = ["undamaged", "slight", "moderate", "severe"]
classifier = tiebeam.DamageClassifier(classes=classes, random_state=0)
classifier.fit(panel, panel["label"], X_target=facade)

diagnosis = classifier.diagnose(facade)
print(diagnosis.to_frame().groupby("group")[["state", "state_since"]].last())
print(classification_report(truth, diagnosis.predicted, labels=classes))

diagnosis_page(diagnosis, classifier.model_).write("facade.html")
