"""Open a table, see and change how it is used, and state prior knowledge."""

from functools import partial

import streamlit as st

from bcsl_core.data.edits import settle
from bcsl_core.data.notices import decisions
from bcsl_core.report.style import markdown_text
from pages.ui.data_knowledge import show_conflict, show_knowledge, show_reference
from pages.ui.data_open import show_file, show_opener, show_recipe, show_without_rows
from pages.ui.data_rows import show_rows
from pages.ui.data_state import data_state
from pages.ui.data_variables import show_variables
from pages.ui.data_widgets import Editor
from pages.ui.frame import page
from pages.ui.menu import link
from pages.ui.widgets import open_tab, show_metrics

_PARTS = {
    "Variables": show_variables,
    "Rows": show_rows,
    "Prior knowledge": show_knowledge,
    "Reference graph": show_reference,
    "How the file was read": show_file,
    "Recipe and download": show_recipe,
}
_REMEDIES = {
    "leave out": "Leave out",
    "missing": "Mark as missing",
    "merge": "Merge",
    "counts": "Use as counts",
}
_MOST_NOTICES = 30


def show_overview(editor: Editor) -> None:
    preparation = editor.preparation
    dataset = preparation.dataset
    if editor.state.about:
        st.caption(markdown_text(editor.state.about))
    if preparation.problem:
        st.error(markdown_text(preparation.problem), icon=":material/error:")
        return
    loaded = max(step.rows for step in preparation.flow)
    show_metrics(
        {
            "Rows analysed": dataset.rows,
            "Variables": len(dataset.variables),
            "Cut into groups": sum(plan.kind == "binned" for plan in preparation.used),
            "Columns left out": len(dataset.excluded),
        },
        {"Rows analysed": f"Of {loaded:,} in the file. The Rows tab shows each step."},
    )
    if lines := [markdown_text(line) for line in (*preparation.raw.notes, *decisions(preparation))]:
        st.info("  \n".join(lines), icon=":material/info:")
    analysis = editor.workspace.analysis
    if analysis.binary:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown("Every variable is now split in two, as chosen on the Compare page.")
            if dataset.digest != analysis.summary.digest:  # or else the table came here split
                undo = editor.press_to_edit("unsplit", lambda: editor.recipe)
                st.button("Undo the split", **undo)
    show_notices(editor)
    show_conflict(editor)


def show_notices(editor: Editor) -> None:
    notices = editor.preparation.notices
    if not notices:
        return
    title = f"Worth checking ({len(notices):,})"
    with st.expander(title, expanded=len(notices) <= 4, icon=":material/warning:"):
        for number, notice in enumerate(notices[:_MOST_NOTICES]):
            with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                st.markdown(markdown_text(f"{notice.text} {notice.cells}"), width="stretch")
                if notice.remedy:
                    remedy = partial(settle, editor.recipe, notice)
                    press = editor.press_to_edit(f"notice_{number}", remedy)
                    st.button(_REMEDIES[notice.remedy], size="small", **press)
        if len(notices) > _MOST_NOTICES:
            st.caption("More will appear as you settle these.")


with page("Data", "Open a table and check how it is used. The defaults suit most.") as workspace:
    state = data_state(workspace)
    show_opener(workspace, state)
    if state.preparation is not None:
        editor = Editor(workspace, state, state.preparation)
        show_overview(editor)
        with open_tab(_PARTS, "data_tab") as name:
            _PARTS[name](editor)
        if not state.preparation.problem:
            link("Learn", "Next: learn a graph from this table")
    elif workspace.analysis.names:
        show_without_rows(workspace.analysis)
