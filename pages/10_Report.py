"""Save the analysis; download the report, figures, tables and graphs."""

import re
from collections.abc import Callable
from pathlib import PurePath

import streamlit as st

from bcsl_core.analysis.analysis import GRAPHS, Analysis
from bcsl_core.analysis.saved import to_bytes
from bcsl_core.report import exports
from bcsl_core.report.contents import exhibits
from bcsl_core.report.findings import findings
from bcsl_core.report.glossary import explain
from bcsl_core.report.html import report_html
from bcsl_core.report.methods_text import methods_text
from bcsl_core.report.repeat import command_line, data_file_name, python_snippet, repeat_files
from bcsl_core.report.spreadsheets import workbook_bytes
from bcsl_core.report.style import counted, markdown_text
from bcsl_core.report.tables import table_files, table_makers, tables
from pages.ui.frame import empty_state, mark_stale, need_table, page
from pages.ui.menu import link
from pages.ui.widgets import open_tab, show_table
from pages.ui.workspace import Workspace

PREVIEW_ROWS = 1000
_PAGES = {"learned": "Learn", "posterior": "Posterior", "ising": "Ising", "comparison": "Compare"}
_FORMATS = {
    "graphml": ("GraphML", "For Gephi, Cytoscape, igraph and networkx."),
    "dot": ("DOT", "For Graphviz."),
    "dagitty.txt": ("DAGitty", "To paste into DAGitty's model code box, or for its R package."),
}


def download(label: str, content: Callable[[], str | bytes], name: str, **options: object) -> None:
    """The file is made only when the button is pressed."""
    icon = ":material/download:"
    st.download_button(label, content, name, icon=icon, on_click="ignore", **options)  # type: ignore[arg-type]


def reportable(workspace: Workspace) -> Analysis:
    need_table(workspace)
    if workspace.analysis.results:
        return workspace.analysis
    for slot in _PAGES:
        if earlier := workspace.holding(slot):
            mark_stale("data or prior knowledge have")
            return earlier
    empty_state(
        "There are no results to report yet",
        "Run a method first. The Compare page runs all three with one button.",
        "Learn",
        "Compare",
    )


def show_findings(workspace: Workspace, analysis: Analysis) -> None:
    lines = workspace.remember("findings", (analysis,), lambda: findings(analysis).values())
    st.markdown("\n".join(f"- {markdown_text(line)}" for line in lines))
    if missing := [name for slot, name in _PAGES.items() if slot not in analysis.results]:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption("Not run yet, so not included:", width="content")
            for name in missing:
                link(name)


def show_main_files(analysis: Analysis, stem: str) -> None:
    report, saved, everything = st.columns(3, border=True)
    with saved:
        st.subheader("Saved analysis", anchor=False, help=explain("saved_analysis"))
        st.caption("Opens on the Data page with every result, and computes nothing again.")
        rows = st.checkbox(
            "Include the rows", key="save_rows", disabled=analysis.dataset is None
        ) and bool(analysis.dataset)
        download(
            "Save analysis", lambda: to_bytes(exports.completed(analysis), rows), f"{stem}.bcsl"
        )
        st.caption(
            f":orange[**Holds all {counted(analysis.summary.rows, 'row')}.**] Share it only with "
            "people who may see the data."
            if rows
            else "**Holds no rows.** To compute more later, you will need the data file."
        )
    with report:
        st.subheader("Report", anchor=False)
        st.caption(
            "One web page with graphs, tables and a methods text. It works offline and prints."
        )
        download("Download report", lambda: report_html(analysis), f"{stem}.html", type="primary")
        st.caption("**Holds no rows**, only counts and results.")
    with everything:
        st.subheader("Everything", anchor=False)
        st.caption("The report, the saved analysis, and all the tables, figures and graphs below.")

        def bundle() -> bytes:
            files = exports.analysis_files(analysis, rows=rows, everything=True, for_excel=True)
            return exports.zipped(files)

        download("Download all", bundle, f"{stem}.zip")
        st.caption(
            ":orange[**Holds the rows**], in the saved analysis." if rows else "**Holds no rows.**"
        )


def show_tables(workspace: Workspace, analysis: Analysis, stem: str) -> None:
    makers = table_makers(analysis)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        first = next(i for i, name in enumerate(makers) if name not in ("variables", "row_flow"))
        name = st.selectbox("Table", makers, first, format_func=_spelled, width=320)
        download("All in one workbook", lambda: workbook_bytes(tables(analysis)), f"{stem}.xlsx")
        download(
            "All as CSV",
            lambda: exports.zipped(table_files(analysis, for_excel=True)),
            f"{stem}_tables.zip",
        )
    table = workspace.remember("report table", (analysis, name), makers[name])
    cut = f"These are the first {PREVIEW_ROWS:,} rows. The files have all {len(table):,}."
    show_table(table.head(PREVIEW_ROWS), cut * (len(table) > PREVIEW_ROWS), key=name, numbers=table)


def show_figures(workspace: Workspace, analysis: Analysis, stem: str) -> None:
    drawn = workspace.remember("report figures", (analysis,), lambda: exhibits(analysis))
    titles = {exhibit.name: exhibit.title for exhibit in drawn}
    if not titles:
        st.caption("These results have no figures.")
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.selectbox("Figure", titles, format_func=titles.__getitem__, width=420)
        exhibit = drawn[list(titles).index(name)]
        svg = workspace.remember(
            "report svg", (analysis, name), lambda: exports.exhibit_svg(exhibit)
        )
        download("This one as SVG", lambda: svg, f"{name}.svg")
        download(
            "All as SVG",
            lambda: exports.zipped(exports.figure_files(analysis)),
            f"{stem}_figures.zip",
        )
    st.image(svg, width=820)
    st.caption(
        f"**How to read this.** {markdown_text(exhibit.how_to_read)} Networks keep the layout that "
        "you gave them on the other pages."
    )


def show_graphs(workspace: Workspace, analysis: Analysis) -> None:
    names = [slot for slot in GRAPHS if slot in analysis.results]
    files = workspace.remember("report graphs", (analysis,), lambda: exports.graph_makers(analysis))

    def offer(label: str, file: str, tip: str) -> None:
        download(label, lambda: files[file](), file, help=tip, disabled=file not in files)

    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.selectbox("Graph", names, format_func=GRAPHS.__getitem__, width=320)
        for ending, (label, tip) in _FORMATS.items():
            offer(label, f"{name}.{ending}", tip)
    st.caption(
        "For DAGitty, paste this into its **Model code** box. Then mark your exposure there, and "
        "give each undirected edge (--) the direction that you know."
    )
    st.code(files[f"{name}.dagitty.txt"](), None, height=220)
    if name == "learned":
        with st.container(horizontal=True):
            offer("bnlearn model string", "learned.bnlearn.txt", "For model2network() in R.")
            offer("Fitted network (BIF)", "learned.bif", explain("bif"))
            offer("Name map", "name_map.csv", explain("name_map"))
        st.caption(
            "bnlearn and BIF need an arrow on every edge, so undirected edges get one of their "
            "possible directions. Do not interpret those arrows."
            + " There is no BIF file, since fitting it needs the rows and tables of moderate size."
            * ("learned.bif" not in files)
        )


def show_repeat(analysis: Analysis, stem: str) -> None:
    st.markdown(
        f"Unpack these files beside {markdown_text(data_file_name(analysis))}, and run either the "
        "command or the Python code there."
    )
    download(
        "Recipe and scripts", lambda: exports.zipped(repeat_files(analysis)), f"{stem}_repeat.zip"
    )
    st.code(command_line(analysis), "bash", wrap_lines=True)
    st.code(python_snippet(analysis), "python")


def _spelled(name: str) -> str:
    return name.replace("_", " ").capitalize()


with page(
    "Report", "Save the analysis, and take its results to a paper or another program."
) as workspace:
    analysis = reportable(workspace)
    stem = re.sub(r"[^\w-]+", "_", PurePath(analysis.title).stem).strip("_") or "analysis"
    show_findings(workspace, analysis)
    show_main_files(analysis, stem)
    labels = ["Tables", "Figures", "Graph files", "Methods text", "Repeat it"]
    with open_tab(labels, "report_tab") as label:
        match label:
            case "Tables":
                show_tables(workspace, analysis, stem)
            case "Figures":
                show_figures(workspace, analysis, stem)
            case "Graph files":
                show_graphs(workspace, analysis)
            case "Methods text":
                st.caption("Written from the settings that were used, for you to adapt.")
                st.code(str(methods_text(analysis)), None, wrap_lines=True)
            case "Repeat it":
                show_repeat(analysis, stem)
