"""The frame around every page, and what a page says when it has nothing current to show."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn

import streamlit as st

from bcsl_core.analysis.analysis import Analysis
from bcsl_core.cli.app import forbid_address_lookups
from bcsl_core.data.dataset import Dataset
from bcsl_core.report.style import counted, markdown_text, shortened
from pages.ui.job_queue import describe_failure
from pages.ui.jobs import show_jobs
from pages.ui.menu import link, show_menu
from pages.ui.session import current_workspace, remember_in_browser
from pages.ui.warm_up import warm_up
from pages.ui.workspace import Workspace

PRODUCT = "BCSL Studio"
_LOGO = Path(__file__).with_name("logo.svg").read_text(encoding="utf-8")
_STYLES = Path(__file__).with_name("frame.css").read_text(encoding="utf-8")

forbid_address_lookups()  # for a server started by `streamlit run`


class _NothingToShow(Exception):
    """Ends a page's own part early. Unlike st.stop, it lets the frame finish."""


@contextmanager
def page(title: str, summary: str = "") -> Iterator[Workspace]:
    """`with page("Learn", "What it is for.") as workspace:` holds a page's whole body.

    An InputError raised inside is shown as its message.
    """
    tab_title = title if title == PRODUCT else f"{title} · {PRODUCT}"
    st.set_page_config(page_title=tab_title, page_icon=_LOGO, layout="wide")
    workspace = current_workspace()
    st.logo(_LOGO, size="large")
    with st.sidebar:
        table = st.container(border=True, gap=None, key="current_table")
        show_menu()
        notice = st.container()
        with st.container(key="unseen"):
            remember_in_browser()
    with table:
        name, shape = st.empty(), st.empty()

    def show_table() -> None:
        lines = _describe(workspace.analysis)
        name.markdown(lines[0])
        shape.caption(lines[1])

    show_table()
    with st.container(gap="xsmall"):
        with st.container(key="styles"):  # st.html loads late, and the page would jump
            st.markdown(f"<style>{_STYLES}</style>", unsafe_allow_html=True)
        st.title(title, anchor=False)
        if summary:
            st.caption(summary)
        show_jobs(workspace)
    try:
        yield workspace
    except _NothingToShow:
        pass
    except Exception as error:
        st.error(markdown_text(describe_failure(error)), icon=":material/error:")
    show_table()  # the page may have opened another
    with notice:
        warm_up()


def empty_state(
    title: str, advice: str, *pages: str, action: tuple[str, Callable[[], None]] | None = None
) -> NoReturn:
    """Say why there is nothing here and link to the pages that help. Ends the page."""
    with st.container(border=True, horizontal_alignment="center", key="empty_state"):
        st.subheader(title, anchor=False, text_alignment="center")
        st.markdown(advice, text_alignment="center")
        with st.container(
            horizontal=True, horizontal_alignment="center", vertical_alignment="center"
        ):
            if action and st.button(action[0], type="primary", icon=":material/play_arrow:"):
                action[1]()
            for name in pages:
                link(name, f"Go to {name}")
    raise _NothingToShow


def need_table(workspace: Workspace) -> Dataset | None:
    """Ends the page if no table is open. None means a saved analysis that has no rows."""
    if not workspace.analysis.names:
        empty_state(
            "No table is open yet",
            "Open your own file or a sample on the Data page, or run the full example from Home.",
            "Data",
            "Home",
        )
    return workspace.analysis.dataset


def run_button(workspace: Workspace, label: str, key: str | None = None) -> bool:
    """A page's main button, which is off, and says why, when there are no rows to compute on."""
    rowless = workspace.analysis.dataset is None
    pressed = st.button(
        label, key=key, type="primary", icon=":material/play_arrow:", disabled=rowless
    )
    if rowless:
        st.caption("This analysis was saved without its rows. Open the data file to compute again.")
    return pressed


def analysis_with(workspace: Workspace, slot: str, settings: object = None) -> Analysis | None:
    """The analysis that holds this result, under a notice if the result is out of date.

    Take the table and any other results from what this returns, so that they belong together.
    Give the settings now on the page to have them compared with the result's.
    """
    analysis = workspace.holding(slot)
    if analysis is None:
        return None
    if not workspace.is_current(analysis):
        same_rows = analysis.summary.digest == workspace.analysis.summary.digest
        mark_stale("prior knowledge has" if same_rows else "data have")
    elif settings is not None and settings != getattr(analysis, slot).settings:
        mark_stale("settings have")
    return analysis


def need_result(
    workspace: Workspace,
    slot: str,
    noun: str,
    source: str,
    action: tuple[str, Callable[[], None]],
) -> tuple[Analysis, Any]:
    """Ends the page, with a way forward, if the result that the page `source` makes is missing."""
    dataset = need_table(workspace)
    if analysis := analysis_with(workspace, slot):
        return analysis, analysis.results[slot]
    if workspace.running:
        empty_state(f"No {noun} yet", "This page fills in as soon as there is one.", source)
    advice = f"The default settings suit most tables. You can change them on the {source} page."
    empty_state(f"This page needs a {noun}", advice, source, action=action if dataset else None)


def mark_stale(what_has: str) -> None:
    st.warning(
        f"**Out of date.** The {what_has} changed since this result was computed. "
        "Run it again to bring it up to date.",
        icon=":material/history:",
    )


def _describe(analysis: Analysis) -> tuple[str, str]:
    if not analysis.names:
        return "**No table open**", "Start on the Data page"
    title = markdown_text(shortened(analysis.title or "Untitled table", 44))
    rows = counted(analysis.summary.rows, "row") + (" (not saved)" * (analysis.dataset is None))
    return f"**{title}**", f"{rows} · {counted(len(analysis.names), 'variable')}"
