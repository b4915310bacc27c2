import json
import shlex
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import bcsl_core
from bcsl_core.analysis.options import COMMANDS, make_plan, options_of
from bcsl_core.analysis.plan import Plan
from bcsl_core.analysis.run import changed_results, run_plan
from bcsl_core.cli.main import main
from bcsl_core.cli.settings import HELP
from bcsl_core.data.graph_file import read_graph
from bcsl_core.data.knowledge_file import knowledge_text
from bcsl_core.report.exports import analysis_files
from tests.examples import KNOWLEDGE, NAMES, TRUTH, analyse, awkward_table

QUICK = ("--resamples", "10", "--draws", "100", "--odds-draws", "50")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    awkward_table().to_csv("data.csv", index=False)
    return tmp_path


def bcsl(*words, out="out"):
    """Run a command that must succeed, and return its summary."""
    assert main([*words, "--out", out]) == 0
    with open(f"{out}/summary.json") as file:  # noqa: PTH123
        return json.load(file)


def tables_in(folder):
    return {path.name: path.read_bytes() for path in folder.glob("*.csv")}


def test_learn_writes_the_true_graph_and_a_summary(folder):
    TRUTH.to_frame().to_csv("truth.csv", index=False)
    summary = bcsl("learn", "data.csv", "--method", "bcsl", "--truth", "truth.csv", "--seed", "5")
    assert (folder / "out/edges.csv").read_text().startswith("from,to,type\n")
    assert (read_graph("out/edges.csv").restricted_to(NAMES).skeleton == TRUTH.skeleton).all()
    assert summary["accuracy"][0]["shd"] == 0
    assert (summary["rows_used"], summary["variables"]) == (900, list(NAMES))
    assert list(summary["excluded"]) == ["participant"]
    assert summary["settings"]["learned"]["seed"] == 5
    assert summary["version"] == bcsl_core.__version__
    assert summary["seconds"] > 0
    assert {path.name for path in (folder / "out").iterdir()} == set(summary["files"])
    assert "asymmetric_edges.csv" in summary["files"]


def test_knowledge_exclusions_and_stability_reach_the_learner(folder):
    knowledge = bcsl_core.Knowledge(required=[("plain", NAMES[0])])
    (folder / "knowledge.json").write_text(knowledge_text(knowledge), encoding="utf-8")
    options = ("--knowledge", "knowledge.json", "--exclude", NAMES[1], "--stability", "3")
    summary = bcsl("learn", "data.csv", *options, f"--exclude={NAMES[4]}", "--workers", "1")
    assert set(summary["excluded"]) == {"participant", NAMES[1], NAMES[4]}
    assert "plain,'=1+1,directed" in (folder / "out/edges.csv").read_text(encoding="utf-8")
    assert pd.read_csv("out/edge_stability.csv")["strength"].max() == 1


def test_average_writes_the_matrix_that_the_library_gives():
    options = ("--score", "k2", "--prior", "uniform", "--max-parents", "2", "--engine", "exact")
    summary = bcsl("average", "data.csv", *options, "--target", "plain", "--references", "plain=2")
    settings = {"score": "k2", "prior": "uniform", "max_parents": 2}
    expected = bcsl_core.average("data.csv", exclude="participant", **settings).edges
    matrix = pd.read_csv("out/edge_posteriors.csv", index_col=0)
    assert list(matrix.index) == list(matrix.columns)
    assert np.allclose(matrix, expected)
    assert pd.read_csv("out/blanket.csv")["variable"][0] == NAMES[3]
    assert set(pd.read_csv("out/odds_ratios.csv")["outcome_reference"]) == {2}
    assert summary["engine"] == "exact"


def test_ising_writes_weights_and_edges():
    bcsl("ising", "data.csv", "--resamples", "10", "--gamma", "0.5", "--rule", "or")
    settings = {"resamples": 0, "gamma": 0.5, "rule": "or"}
    expected = bcsl_core.fit_ising("data.csv", exclude="participant", **settings).weights
    assert np.allclose(pd.read_csv("out/weights.csv", index_col=0), expected)
    assert {"from", "to", "weight", "proportion", "low", "high"} <= {*pd.read_csv("out/edges.csv")}


def test_report_gives_the_same_files_with_and_without_a_rerun(folder, capsys):
    summary = bcsl("analyse", "data.csv", *QUICK, "--target", "plain", "--binary")
    assert {"comparison.csv", "report.html", "analysis.bcsl", "weights.csv"} < {*summary["files"]}
    assert "holds no rows" in capsys.readouterr().out
    assert bcsl("report", "out/analysis.bcsl", out="opened")["files"] == summary["files"]
    assert bcsl("report", "out/analysis.bcsl", "--rerun", "--workers=1", out="rerun")["reproduced"]
    assert tables_in(folder / "out") == tables_in(folder / "opened") == tables_in(folder / "rerun")

    (folder / "data.csv").rename("moved.csv")
    assert main(["report", "out/analysis.bcsl", "--rerun", "--out", "lost"]) == 2
    assert "--data" in capsys.readouterr().err
    bcsl("report", "out/analysis.bcsl", "--data", "moved.csv", "--keep-rows", out="kept")
    assert "holds the prepared rows" in capsys.readouterr().out
    changes = ("--seed", "2", "--exclude", NAMES[0], "--data", "moved.csv")
    changed = bcsl("report", "kept/analysis.bcsl", "--rerun", *changes, out="changed")
    assert changed["settings"]["ising"]["seed"] == 2
    assert changed["variables"] == list(NAMES[1:])
    (folder / "moved.csv").unlink()
    assert bcsl("report", "kept/analysis.bcsl", "--rerun", out="again")["reproduced"]
    assert bcsl_core.load("again/analysis.bcsl").dataset.rows == 900


def test_a_rerun_without_a_column_refuses_a_data_file_that_has_changed(capsys):
    bcsl("analyse", "data.csv", "--skip", "average", "--skip", "ising", "--keep-rows")
    awkward_table().head(500).to_csv("data.csv", index=False)
    assert main(["report", "out/analysis.bcsl", "--rerun", "--exclude", "plain", "--out", "x"]) == 2
    assert "not the table that was analysed" in capsys.readouterr().err


def test_the_exported_command_and_snippet_repeat_the_analysis(folder):
    options = {"target": NAMES[4], "knowledge": KNOWLEDGE, "truth": TRUTH, "stability": 2}
    options |= {"seed": 4, "ising_seed": 9, "max_conditioning": None, "negligible": (0.8, 1.2)}
    options |= {"references": {"=1+1": "1"}, "association_correct": True, "learn_ess": 3.0}
    analysis = analyse("data.csv", **options)
    for name, content in analysis_files(analysis).items():
        if name.startswith("repeat/"):
            (folder / name.removeprefix("repeat/")).write_bytes(content)
    assert main(shlex.split((folder / "command.txt").read_text(encoding="utf-8"))[1:]) == 0
    assert changed_results(analysis, bcsl_core.load("results/analysis.bcsl")) == []
    snippet = (folder / "repeat.py").read_text(encoding="utf-8").rpartition("bcsl_core.export")[0]
    exec(snippet, scope := {})
    assert changed_results(analysis, scope["analysis"]) == []


def test_a_bootstrap_of_another_learner_gets_a_command_of_its_own():
    analysis = analyse("data.csv", method="pc", skip=["average", "ising"])
    other = make_plan("learn", {"method": "or", "stability": 2}).stability
    analysis = run_plan(analysis, replace(Plan.of(analysis), stability=other))
    first, second = analysis_files(analysis)["repeat/command.txt"].decode().splitlines()
    assert "--method pc" in first and "--stability" not in first
    assert "--method or --stability 2" in second


def test_simulated_files_feed_the_learner(folder):
    assert bcsl("simulate", "wellbeing", "--rows", "3000", "--seed", "2")["rows_used"] == 3000
    expected = bcsl_core.simulate("wellbeing", 3000, seed=2)
    assert (pd.read_csv("out/data.csv") == expected.data.astype(str)).all(axis=None)
    assert len(pd.read_csv("out/truth.csv")) == len(expected.truth.edges())
    summary = bcsl("learn", "out/data.csv", "--truth", "out/truth.csv", "--method", "bcsl")
    assert summary["accuracy"][0]["skeleton_f1"] > 0.9
    assert "either" not in bcsl("simulate", "asia", "--exclude", "either")["variables"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("learn absent.csv", "Cannot open absent.csv"),
        ("learn empty.csv", "empty"),
        ("learn data.csv --alpha 2", "Alpha must"),
        ("learn data.csv --alpha nan", "Alpha must"),
        ("learn data.csv --alpha high", "--alpha"),
        ("learn data.csv --method best", "must be one of"),
        ("learn data.csv --workers 0", "workers"),
        ("learn data.csv --seed -1", "seed"),
        ("learn data.csv --exclude typo", "typo"),
        ("learn data.csv --knowledge data.csv", "knowledge"),
        ("learn data.csv --recipe empty.csv", "recipe"),
        ("learn data.csv --truth empty.csv", "empty"),
        ("learn data.csv --speed 3", "--speed"),
        ("learn", "DATA"),
        ("lern data.csv", "lern"),
        ("average data.csv --target participant", "left out"),
        ("average data.csv --target plain --references plain", "COLUMN=LEVEL"),
        ("ising data.csv --resamples -5", "resamples"),
        ("analyse data.csv --target typo", "typo"),
        ("analyse data.csv --skip learn --skip average --skip ising", "nothing to do"),
        ("report data.csv", "not a saved analysis"),
        ("simulate atlantis", "asia"),
        ("simulate asia --rows 0", "rows"),
    ],
)
def test_bad_input_exits_2_with_one_message_and_no_output(folder, capsys, words, cause):
    (folder / "empty.csv").touch()
    assert main([*words.split(), "--out", "out"]) == 2
    printed = capsys.readouterr()
    assert cause in printed.err
    assert (printed.err.count("\n"), printed.out) == (1, "")
    assert not (folder / "out").exists()


def test_an_input_is_never_overwritten(folder, capsys):
    original = (folder / "data.csv").rename("edges.csv").read_bytes()
    assert main(["learn", "edges.csv", "--method", "and", "--out", "."]) == 2
    assert main(["learn", "edges.csv", "--method", "and", "--out", "edges.csv"]) == 2
    assert "overwrite the input" in capsys.readouterr().err
    assert tables_in(folder) == {"edges.csv": original}


def test_a_rerun_never_overwrites_the_analysis_that_it_checks(folder, capsys):
    bcsl("analyse", "data.csv", "--skip", "average", "--skip", "ising")
    original = (folder / "out/analysis.bcsl").read_bytes()
    assert main(["report", "out/analysis.bcsl", "--rerun", "--seed", "9", "--out", "out"]) == 2
    assert "overwrite the input" in capsys.readouterr().err
    assert (folder / "out/analysis.bcsl").read_bytes() == original


def test_a_name_in_the_truth_that_the_table_lacks_is_warned_of(folder):
    (folder / "truth.csv").write_text("from,to\na,b\nb,typo\n")
    pd.DataFrame({"a": [0, 1] * 20, "b": [0, 0, 1, 1] * 10}).to_csv("ab.csv", index=False)
    assert "typo" in " ".join(bcsl("learn", "ab.csv", "--truth", "truth.csv")["warnings"])


def test_every_setting_is_explained_in_the_help():
    options = (option for command in COMMANDS for option in options_of(command).values())
    assert {f"{o.section}.{o.field}" for o in options if o.field != "seed"} == set(HELP)


def test_learning_loads_no_library_that_it_does_not_need():
    script = (
        "import sys; from bcsl_core.cli.main import main;"
        "assert main(['learn', 'data.csv', '--out', 'out']) == 0;"
        "slow = {'plotly', 'matplotlib', 'streamlit', 'networkx', 'scipy.stats', 'distributed'};"
        "sys.exit(' '.join(slow & set(sys.modules)) or 0)"
    )
    finished = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr


def test_the_api_warns_of_columns_that_it_leaves_out_and_names_a_mistyped_setting():
    with pytest.warns(UserWarning, match="Left out: participant"):
        result = bcsl_core.learn(awkward_table(), method="bcsl")
    assert set(result.to_networkx()) == set(NAMES)
    with pytest.raises(bcsl_core.InputError, match="Did you mean 'alpha'"):
        bcsl_core.learn(awkward_table(), exclude="participant", alfa=0.1)
    assert all(getattr(bcsl_core, name) for name in bcsl_core.__all__)


@pytest.mark.parametrize("name", ["myocardial_infarction", "college_plans"])
def test_real_files_need_no_options(shared, name):
    summary = bcsl("learn", str(shared / "data" / "real" / f"{name}.tsv"), "--method", "bcsl")
    assert summary["rows_used"] > 1000
    assert summary["steps"]["Edges"] >= len(summary["variables"]) / 3
