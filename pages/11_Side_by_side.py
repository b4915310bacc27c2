"""Two analyses on one layout: the edges gained and lost, and the shift in their support."""

import streamlit as st

from bcsl_core.analysis.analysis import GRAPHS, Analysis
from bcsl_core.analysis.side_by_side import NO_TEST, shared_methods, side_by_side
from bcsl_core.report.glossary import explain
from bcsl_core.report.side_by_side_figures import MEASURES, drawings, shift_figure
from bcsl_core.report.style import markdown_text
from pages.ui.frame import page
from pages.ui.network import show_network
from pages.ui.side_by_side_sources import choose_two
from pages.ui.widgets import open_tab, show_figure, show_metrics, show_table, show_warnings
from pages.ui.workspace import Workspace

_COUNTS = {
    "In both": ("unchanged", "arrow in one", "reversed"),
    "Only in first": ("lost",),
    "Only in second": ("gained",),
    "In both, with opposite arrows": ("reversed",),
}
_CHANGES = {"gained": "only in second", "lost": "only in first"}


def show_pair(workspace: Workspace, sides: dict[str, Analysis]) -> None:
    first, second = sides.values()
    method = None
    if len(methods := shared_methods(first, second)) > 1:
        method = st.segmented_control(
            "Graphs to compare",
            methods,
            default=methods[0],
            required=True,
            format_func=GRAPHS.__getitem__,
            help=explain("side_by_side"),
        )
    inputs = first, second, method
    pair = workspace.remember("side by side", inputs, lambda: side_by_side(*inputs))
    views = workspace.remember("side by side views", inputs, lambda: drawings(pair, first.layout))
    st.info(NO_TEST, icon=":material/info:")
    show_warnings(pair.warnings)
    st.caption(markdown_text(" ".join(pair.differences) or "Same table, knowledge and settings."))
    changes = list(pair.changes().values())
    show_metrics({label: sum(map(changes.count, kinds)) for label, kinds in _COUNTS.items()})

    with open_tab(["Next to each other", "In one graph"], "sides_tab") as arrangement:
        if arrangement == "In one graph":
            how = "Edges that are in only one of the two analyses stand out."
            show_network(views[2], how, key="both_graphs", shared_layout=False)
        else:
            places = st.container(key="stacks").columns(2), ("first", "second"), sides, views[:2]
            for column, side, label, view in zip(*places, strict=True):
                with column:
                    st.markdown(f"**{side.capitalize()}:** {markdown_text(label)}")
                    how = "Edges that differ from the other graph stand out."
                    show_network(view, how, key=f"{side}_graph", height=440, shared_layout=False)

    table = pair.table()
    if pair.measures:
        st.subheader("Shift in support", anchor=False)
        measure = st.segmented_control(
            "Measure",
            pair.measures,
            default=next(iter(pair.measures)),
            required=True,
            format_func=MEASURES.__getitem__,
            label_visibility="collapsed",
        )
        how = (
            "Each point is a pair. Above the diagonal, its value is higher in the second analysis."
        )
        show_figure(shift_figure(pair, measure), how, table, key="shifts")
    else:
        st.caption("Run model averaging in both analyses to see the shift in posteriors too.")
    st.subheader("Pair by pair", anchor=False)
    headings = {column: column.replace("_", " ").capitalize() for column in table}
    how = "Changed pairs come first. A shift is the second value minus the first."
    shown = table.replace({"change": _CHANGES}).rename(columns=headings)
    show_table(shown, how, key="side_by_side", numbers=table)


with page(
    "Side by side", "See what changes in a subgroup, or with another cut-off or setting."
) as workspace:
    show_pair(workspace, choose_two(workspace))
