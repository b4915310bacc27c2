"""Prior knowledge and the reference graph."""

from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from bcsl_core.data.graph_file import align_graph, read_graph
from bcsl_core.data.knowledge_file import knowledge_text, read_knowledge
from bcsl_core.errors import InputError
from bcsl_core.graph.knowledge import NO_KNOWLEDGE, Knowledge
from bcsl_core.report.glossary import explain
from bcsl_core.report.network import Drawing
from bcsl_core.report.style import counted, markdown_text
from pages.ui.data_state import attempt
from pages.ui.data_widgets import SIDE_FILE_MB, Editor, on_upload
from pages.ui.network import show_network
from pages.ui.widgets import download, show_warnings

_RULES = ("forbidden", "required")
_MOST_SHOWN = 60  # more chips than this would bury the page


def show_conflict(editor: Editor) -> None:
    """Knowledge about a variable that is not analysed would stop every method."""
    knowledge, dataset = editor.workspace.analysis.knowledge, editor.preparation.dataset
    try:
        knowledge.check(dataset.names, dataset.excluded)
    except InputError as error:
        st.error(markdown_text(str(error)), icon=":material/error:")
        kept = knowledge.renamed({name: name for name in dataset.names})
        prune = editor.press("prune", lambda: editor.workspace.update(knowledge=kept))
        st.button("Take such variables out of the knowledge", **prune)


def show_knowledge(editor: Editor) -> None:
    workspace, dataset = editor.workspace, editor.preparation.dataset
    knowledge = workspace.analysis.knowledge
    st.caption(
        "Say only what you are sure of: no result will contradict it, whatever the data say. "
        "The Ising network has no arrows and does not use it."
    )
    tiers, arrows = st.columns(2, gap="medium")
    with tiers:
        _tiers(editor, knowledge)
    with arrows:
        _arrows(editor, knowledge)

    def load(source: tuple[str, bytes]) -> None:
        loaded = read_knowledge(source)
        loaded.check({*dataset.names, *dataset.excluded})
        workspace.update(knowledge=loaded)

    st.file_uploader(
        "Or open a knowledge file, saved here or by Tetrad",
        ["json", "txt"],
        max_upload_size=SIDE_FILE_MB,
        **on_upload(workspace, editor.state, "knowledge", load),
    )
    if knowledge:
        with st.container(horizontal=True):
            download("Knowledge", lambda: knowledge_text(knowledge), "knowledge.json", "For reuse")
            clear = editor.press("clear", lambda: workspace.update(knowledge=NO_KNOWLEDGE))
            st.button("Clear all", type="tertiary", size="small", icon=":material/close:", **clear)


def _tiers(editor: Editor, knowledge: Knowledge) -> None:
    names = editor.preparation.dataset.names
    st.markdown("**Time tiers**", help=explain("tiers"))
    st.caption(
        "No arrow points to an earlier tier. Put all that nothing can cause, such as age and sex, "
        "in tier 1; the rest go to tier 2. An outcome that came last belongs in tier 3."
    )

    def set_tier(position: int, members: list[str]) -> None:
        moved = set(members)
        tiers = [[name for name in tier if name not in moved] for tier in (*knowledge.tiers, ())]
        tiers[position] = members
        if members and not knowledge.tiers:  # one tier alone would rule nothing out
            tiers.append([name for name in names if name not in moved])
        filled = tuple(tuple(tier) for tier in tiers if tier)
        editor.workspace.update(knowledge=replace(knowledge, tiers=filled))

    for position, tier in enumerate((*knowledge.tiers, ())):
        label = f"Tier {position + 1}" + (", the earliest" if position == 0 else "")
        if len(tier) > _MOST_SHOWN:
            empty = editor.press(f"tier_{position}", partial(set_tier, position, []))
            st.button(f"{label} holds {len(tier):,} variables. Empty it", **empty)
        else:
            choose = editor.on(f"tier_{position}", partial(set_tier, position))
            options = dict.fromkeys((*names, *tier))
            st.multiselect(
                label, options, tier, placeholder="Choose variables", wrap=True, **choose
            )
    if len(knowledge.tiers) == 1:
        st.warning("One tier alone rules nothing out. Fill a second.", icon=":material/warning:")
    placed = {name for tier in knowledge.tiers for name in tier}
    if knowledge.tiers and (rest := [name for name in names if name not in placed]):
        last = len(knowledge.tiers)
        st.button(
            f"Put the other {counted(len(rest), 'variable')} in tier {last + 1}",
            **editor.press("rest", partial(set_tier, last, rest)),
        )


def _arrows(editor: Editor, knowledge: Knowledge) -> None:
    workspace, names = editor.workspace, editor.preparation.dataset.names
    st.markdown("**Forbidden and required arrows**", help=explain("knowledge"))
    st.caption("Each is about one direct arrow. Forbid both directions to rule out an edge.")
    key = f"data_arrow_{editor.state.version}"
    first, second, third = st.columns([1, 1.3, 1])
    source = first.selectbox("From", names, None, placeholder="Variable", key=f"{key}_from")
    rule = second.selectbox("Arrow is", _RULES, key=f"{key}_rule")
    target = third.selectbox("To", names, None, placeholder="Variable", key=f"{key}_to")

    def add() -> None:
        arrows: Any = tuple(dict.fromkeys((*getattr(knowledge, rule), (source, target))))
        workspace.update(knowledge=replace(knowledge, **{rule: arrows}))

    ready = source and target and source != target
    st.button("Add arrow", icon=":material/add:", disabled=not ready, **editor.press("arrow", add))
    rows = [(a, b, kind, "Remove") for kind in _RULES for a, b in getattr(knowledge, kind)]

    def remove() -> None:
        *arrow, kind, _ = rows[st.session_state.data_arrow_remove.row]
        kept = tuple(other for other in getattr(knowledge, kind) if list(other) != arrow)
        workspace.update(knowledge=replace(knowledge, **{kind: kept}))

    if rows:
        button = st.column_config.ButtonColumn(
            "", type="tertiary", key="data_arrow_remove", on_click=attempt, args=(workspace, remove)
        )
        table = pd.DataFrame(rows, columns=["From", "To", "Arrow is", "remove"])
        st.dataframe(table, hide_index=True, column_config={"remove": button})


def show_reference(editor: Editor) -> None:
    workspace, dataset = editor.workspace, editor.preparation.dataset
    st.file_uploader(
        "Open a true or reference graph, to score results against it or see them beside it",
        ["csv", "tsv", "txt", "xlsx"],
        max_upload_size=SIDE_FILE_MB,
        help=explain("truth"),
        **on_upload(
            workspace,
            editor.state,
            "truth",
            lambda source: workspace.update(truth=align_graph(read_graph(source), dataset)[0]),
        ),
    )
    st.caption(
        "Either an edge list with the columns `from` and `to` (and, if you like, `type`: directed "
        "or undirected), or a square matrix with 1 where the row points to the column. "
        "No method learns from it."
    )
    truth = workspace.analysis.truth
    if truth is None:
        return
    remove = editor.press("no_truth", lambda: workspace.update(truth=None))
    st.button("Remove the reference graph", icon=":material/close:", **remove)
    show_warnings(align_graph(truth, dataset)[1])
    drawing = workspace.remember(
        "reference", (truth, dataset), lambda: Drawing.of(truth.restricted_to(dataset.names))
    )
    how = "The reference graph, among the variables that are analysed."
    show_network(drawing, how, key="reference_graph", height=440, shared_layout=False)
