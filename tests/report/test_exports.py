"""Each export, with awkward names, read back by a program that really uses it."""

import io
import json
import shutil
import subprocess
import xml.etree.ElementTree as ET
from functools import cache

import networkx as nx
import numpy as np
import openpyxl
import pandas as pd
import pyagrum
import pytest

from bcsl_core.data.graph_file import read_graph
from bcsl_core.report import spreadsheets
from bcsl_core.report.exports import analysis_files
from bcsl_core.report.spreadsheets import csv_bytes, workbook_bytes
from bcsl_core.report.tables import tables
from tests.examples import NAMES, full_analysis
from tests.support import missing, run_r

SVG = "{http://www.w3.org/2000/svg}"


@cache
def exported():
    return analysis_files(full_analysis(), everything=True)


def named_arcs(arcs):
    return {(NAMES[i], NAMES[j]) for i, j in np.argwhere(arcs)}


def original_names():
    name_map = pd.read_csv(io.BytesIO(exported()["graphs/name_map.csv"]))
    return dict(zip(name_map["identifier"], name_map["variable"].str.lstrip("'"), strict=True))


def read_in_r(package, script, name, folder):
    """The script gets the exported file as `text`, and prints tab-separated rows."""
    if run_r(f"cat(requireNamespace('{package}', quietly=TRUE))") != "TRUE":
        missing(f"R lacks {package}")
    (folder / "model").write_bytes(exported()[name])
    start = f"library({package}); text <- readLines(commandArgs(TRUE), encoding='UTF-8');"
    return [line.split("\t") for line in run_r(start + script, folder / "model").splitlines()]


def test_networkx_reads_graphml():
    analysis = full_analysis()
    graph = nx.read_graphml(io.BytesIO(exported()["graphs/learned.graphml"]))
    assert tuple(graph) == NAMES
    assert set(graph.edges) == named_arcs(analysis.learned.graph.arcs)
    assert graph.edges[NAMES[4], NAMES[5]]["type"] == "undirected"
    assert graph.edges[NAMES[2], NAMES[3]]["ising_weight"] == analysis.ising.weights[2, 3]


def test_graphviz_draws_every_name_as_it_is():
    if not shutil.which("dot"):
        missing("Graphviz is not installed")
    text = exported()["graphs/learned.dot"]
    drawn = json.loads(subprocess.check_output(["dot", "-Tjson"], input=text))
    labels = [step["text"] for n in drawn["objects"] for step in n["_ldraw_"] if "text" in step]
    assert tuple(labels) == NAMES
    edges = {(edge["tail"], edge["head"], "dir" not in edge) for edge in drawn["edges"]}
    assert edges == set(full_analysis().learned.graph.edges())


def test_bnlearn_reads_the_model_string(tmp_path):
    script = "write.table(arcs(model2network(text)), sep='\\t', quote=F, col.names=F, row.names=F)"
    arcs = read_in_r("bnlearn", script, "graphs/learned.bnlearn.txt", tmp_path)
    names = original_names()
    expected = named_arcs(full_analysis().learned.structure.dag)
    assert {(names[a], names[b]) for a, b in arcs} == expected


def test_dagitty_reads_its_model_code(tmp_path):
    script = (
        "e <- edges(dagitty(paste(text, collapse='\\n')));"
        "writeLines(paste(e$v, e$e, e$w, sep='\\t'), useBytes=TRUE)"
    )
    edges = read_in_r("dagitty", script, "graphs/learned.dagitty.txt", tmp_path)
    edges = [[word.rstrip() for word in edge] for edge in edges]  # a final backslash gains a space
    arcs = {(a, b) for a, _, b in edges} | {(b, a) for a, mark, b in edges if mark == "--"}
    assert arcs == named_arcs(full_analysis().learned.graph.arcs)


def test_pyagrum_reads_the_fitted_network(tmp_path):
    analysis, names = full_analysis(), original_names()
    (tmp_path / "a.bif").write_bytes(exported()["graphs/learned.bif"])
    network = pyagrum.loadBN(str(tmp_path / "a.bif"))
    arcs = {tuple(names[network.variable(end).name()] for end in arc) for arc in network.arcs()}
    assert arcs == named_arcs(analysis.learned.structure.dag)
    observed = np.array(analysis.summary.counts[-1]) / analysis.summary.rows
    assert np.allclose(pyagrum.getPosterior(network, target="plain").toarray(), observed, atol=0.02)


def test_the_workbook_holds_every_table_and_no_formula():
    book = openpyxl.load_workbook(io.BytesIO(exported()["tables.xlsx"]))
    assert book.sheetnames == list(tables(full_analysis()))
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row]
    assert {cell.data_type for cell in cells} <= {"s", "n", "b"}
    header, *rows = book["edge_posteriors"].values
    assert header[1:] == tuple(row[0] for row in rows) == NAMES
    assert np.allclose([row[1:] for row in rows], full_analysis().posterior.edges)


def test_a_cut_sheet_says_so(monkeypatch):
    monkeypatch.setattr(spreadsheets, "SHEET_CELLS", 2)
    table = pd.DataFrame({"a": ["{=1+1}", np.inf, 3]})
    sheet = openpyxl.load_workbook(io.BytesIO(workbook_bytes({"long": table})))["long"]
    last = "The first 2 of 3 rows. long.csv holds them all."
    assert [row[0] for row in sheet.values] == ["a", "{=1+1}", "inf", last]


def test_no_csv_cell_can_be_a_formula():
    for name, content in exported().items():
        if name.endswith(".csv"):
            cells = pd.read_csv(io.BytesIO(content), header=None, dtype=str).stack().dropna()
            risky = cells[cells.str.match(r"[=+\-@]")]
            assert pd.to_numeric(risky, errors="coerce").notna().all(), name
    table = pd.DataFrame({"=a": pd.Categorical(["-1", "+A1"]), "b": [-1.5, np.nan]})
    assert csv_bytes(table) == b"'=a,b\n-1,-1.5\n'+A1,\n"


def test_our_own_reader_restores_the_names():
    graph = read_graph(("edges.csv", exported()["edges.csv"])).restricted_to(NAMES)
    assert (graph.arcs == full_analysis().learned.graph.arcs).all()


@pytest.mark.parametrize("name", ["graph", "posterior_graph", "posterior_matrix", "forest_1"])
def test_names_are_editable_text_in_the_svg(name):
    root = ET.fromstring(exported()[f"figures/{name}.svg"])
    text = "\n".join("".join(element.itertext()) for element in root.iter(f"{SVG}text"))
    assert all(name in text for name in (NAMES[0], NAMES[3], NAMES[5], "</script>"))


def test_every_svg_is_well_formed_and_inert():
    svgs = [content for name, content in exported().items() if name.endswith(".svg")]
    assert len(svgs) > 12
    for content in svgs:
        tags = {element.tag.removeprefix(SVG) for element in ET.fromstring(content).iter()}
        assert "text" in tags
        assert not tags & {"script", "img", "foreignObject", "b"}


def test_no_export_holds_a_participant():
    assert not [name for name, content in exported().items() if b"SECRET" in content]
