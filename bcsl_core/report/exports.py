"""Every file that an analysis can be turned into, by name."""

import io
import zipfile
from collections.abc import Callable, Mapping
from functools import partial

from bcsl_core.analysis.analysis import Analysis
from bcsl_core.analysis.run import with_network
from bcsl_core.analysis.saved import to_bytes
from bcsl_core.graph.graph import Graph
from bcsl_core.progress import Progress
from bcsl_core.report.contents import exhibits, with_layout
from bcsl_core.report.graph_formats import dagitty, dot, graphml, model_string
from bcsl_core.report.html import report_html
from bcsl_core.report.methods_text import methods_text
from bcsl_core.report.network import Drawing
from bcsl_core.report.repeat import repeat_files
from bcsl_core.report.sections import Exhibit
from bcsl_core.report.spreadsheets import csv_bytes, workbook_bytes
from bcsl_core.report.svg import network_svg
from bcsl_core.report.tables import table_files, tables
from bcsl_core.simulation.bif import name_map, write_bif

Files = dict[str, bytes]


def completed(analysis: Analysis) -> Analysis:
    """With what exports need later, when the rows may be gone: a layout and the fitted network."""
    return with_layout(with_network(analysis))


def analysis_files(
    analysis: Analysis,
    *,
    rows: bool = False,
    everything: bool = False,
    for_excel: bool = False,
    progress: Progress | None = None,
) -> Files:
    """The tables, report and saved analysis; with `everything`, all other exports too."""
    progress = progress or Progress()
    progress.stage("Writing the report")
    analysis = completed(analysis)
    files = table_files(analysis, for_excel)
    files["report.html"] = report_html(analysis).encode()
    files["analysis.bcsl"] = to_bytes(analysis, rows)
    files |= _inside("repeat", repeat_files(analysis))
    if everything:
        files["methods.txt"] = str(methods_text(analysis)).encode()
        files["tables.xlsx"] = workbook_bytes(tables(analysis))
        files |= _inside("graphs", graph_files(analysis))
        files |= _inside("figures", figure_files(analysis, progress))
    return files


def graph_makers(analysis: Analysis) -> dict[str, Callable[[], str]]:
    """Each graph in three formats, and the learned one as a model string and a fitted network.

    They are functions, so that a page can offer the files without writing them.
    """
    analysis, makers = completed(analysis), dict[str, Callable[[], str]]()
    outcomes = analysis.odds_ratios.targets if analysis.odds_ratios else ()
    for name, graph in analysis.graphs().items():
        makers[f"{name}.graphml"] = partial(graphml, graph, analysis.layout, **analysis.measures())
        makers[f"{name}.dot"] = partial(dot, graph, analysis.layout)
        makers[f"{name}.dagitty.txt"] = partial(dagitty, graph, analysis.layout, outcomes)
    if analysis.learned:
        dag = Graph(analysis.names, analysis.learned.structure.dag)
        makers["learned.bnlearn.txt"] = lambda: f"{model_string(dag)}\n"
        makers["name_map.csv"] = lambda: csv_bytes(name_map(analysis.summary.variables)).decode()
    if network := analysis.network:
        makers["learned.bif"] = lambda: write_bif(network).text
    return makers


def graph_files(analysis: Analysis) -> Files:
    return {name: make().encode() for name, make in graph_makers(analysis).items()}


def figure_files(analysis: Analysis, progress: Progress | None = None) -> Files:
    progress, files = progress or Progress(), {}
    drawn = exhibits(analysis)
    progress.stage("Drawing the figures", len(drawn))
    for exhibit in drawn:
        files[f"{exhibit.name}.svg"] = exhibit_svg(exhibit).encode()
        progress.advance()
    files["captions.txt"] = "".join(
        f"{exhibit.name}.svg\n{exhibit.title}. {exhibit.how_to_read}\n\n" for exhibit in drawn
    ).encode()
    return files


def exhibit_svg(exhibit: Exhibit) -> str:
    if isinstance(exhibit.content, Drawing):
        return network_svg(exhibit.content)
    from bcsl_core.report.figure_svg import figure_svg  # matplotlib is slow to import

    return figure_svg(exhibit.content)


def zipped(files: Mapping[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def _inside(folder: str, files: Files) -> Files:
    return {f"{folder}/{name}": content for name, content in files.items()}
