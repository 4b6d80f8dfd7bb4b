import ast
import re
from pathlib import Path

import pytest
from structures import campaign

import tiebeam


def test_no_message_of_the_library_spells_out_an_option():
    package = Path(tiebeam.__file__).parent
    found = []
    for path in package.rglob("*.py"):
        if path.relative_to(package).parts[0] not in ("cli", "report", "option_names.py"):
            tree = ast.parse(path.read_text(encoding="utf-8"))
            docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
            texts = (
                n for n in ast.walk(tree) if isinstance(n, ast.Constant) and n not in docstrings
            )
            found += [(path.name, n.value) for n in texts if re.search(r"--[a-z]", str(n.value))]
    assert found == []


def test_one_mistake_names_the_option_or_the_argument(cli, tmp_path):
    tiebeam.write_spectra(campaign(), tmp_path / "h.csv")
    outcome = cli("sense", "fit", tmp_path / "h.csv", "--outputs", "q", "-o", tmp_path / "m")
    assert "with --outputs." in outcome.err
    with pytest.raises(tiebeam.DataError, match="with `outputs`"):
        tiebeam.VirtualSensor("q").fit(campaign())


def test_workers_name_options_as_their_caller_does(cli, tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.csv").write_text("x\n1\n2\n")
    assert "--sample-rate" in cli("spectra", tmp_path, "-o", tmp_path / "s.uff", "--jobs", 2).err
    with tiebeam.workers(2), pytest.raises(tiebeam.DataError, match=r"ReadOptions\.sample_rate"):
        tiebeam.read_spectra(tmp_path)
