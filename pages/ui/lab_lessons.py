"""The Lab's lessons, and the link that carries one to a class."""

from functools import lru_cache
from urllib.parse import urlencode, urlsplit

import streamlit as st

from bcsl_core.analysis.lessons.catalogue import LESSONS
from bcsl_core.analysis.lessons.lesson import MAX_LESSON_SEED, Lesson, Outcome
from bcsl_core.parallel import DEFAULT_SEED
from bcsl_core.report.glossary import explain
from bcsl_core.report.lab_figures import panel_drawing, votes_figure
from bcsl_core.report.odds_figures import distribution_figure
from pages.ui.lab_state import kept
from pages.ui.network import show_network
from pages.ui.widgets import show_figure, show_table
from pages.ui.workspace import Workspace

_LINK = ("lesson", "setting", "seed")


def show_lessons(workspace: Workspace) -> None:
    _follow_link(workspace)
    with kept(workspace, lab_lesson=next(iter(LESSONS))):
        key = st.selectbox(
            "Lesson",
            LESSONS,
            format_func=lambda key: f"{list(LESSONS).index(key) + 1} · {LESSONS[key].title}",
            key="lab_lesson",
            width=460,
        )
    lesson = LESSONS[str(key)]
    st.subheader(lesson.question, anchor=False)
    st.markdown(lesson.story)
    setting, seed = _controls(workspace, lesson)
    with st.spinner("Simulating and learning. The very first run also compiles the engine."):
        outcome = _outcome(lesson.key, setting, seed)
    st.info(outcome.finding, title="In this run", icon=":material/science:")
    _show_outcome(lesson, outcome)
    st.success(lesson.takeaway, title="Takeaway", icon=":material/lightbulb:")


def forget_link() -> None:
    for name in _LINK:
        st.query_params.pop(name, None)


@lru_cache(maxsize=256)
def _outcome(key: str, setting: str, seed: int) -> Outcome:
    """Shared by all users: a class asks for the same run, and it holds nobody's data."""
    return LESSONS[key].run(setting, seed)


def _follow_link(workspace: Workspace) -> None:
    """Opening a link starts a new session, so the address is read once."""
    if "lab_link_read" in st.session_state:
        return
    st.session_state.lab_link_read = True
    key, setting, seed = (st.query_params.get(name) for name in _LINK)
    if key is None:
        return
    lesson = LESSONS.get(key)
    setting = setting or (lesson.default if lesson else "")
    seed = seed or str(DEFAULT_SEED)
    seed_fits = seed.isdecimal() and len(seed) <= len(str(MAX_LESSON_SEED))
    if lesson and setting in lesson.options and seed_fits:
        chosen = {"lab_lesson": key, f"lab_setting_{key}": setting, "lab_lesson_seed": int(seed)}
        workspace.extras.update(chosen)
    else:
        st.warning("This link names a lesson or setting that does not exist. Choose one below.")


def _controls(workspace: Workspace, lesson: Lesson) -> tuple[str, int]:
    key = f"lab_setting_{lesson.key}"
    with (
        kept(workspace, **{key: lesson.default, "lab_lesson_seed": DEFAULT_SEED}),
        st.container(horizontal=True, vertical_alignment="bottom", gap="medium"),
    ):
        setting = st.segmented_control(
            lesson.control,
            lesson.options,
            format_func=lambda option: lesson.options[option].label,
            required=True,
            key=key,
        )
        seed = st.number_input(
            "Seed", 0, MAX_LESSON_SEED, key="lab_lesson_seed", help=explain("seed"), width=140
        )
        link = dict(zip(_LINK, (lesson.key, str(setting), str(seed)), strict=True))
        with st.popover("Link for a class", icon=":material/link:"):
            st.caption("Whoever opens this link sees this lesson, with the same data and result.")
            if urlsplit(st.context.url or "").hostname in ("localhost", "127.0.0.1"):
                st.caption(
                    "This address means *your own computer*, so it works for students who run the "
                    "dashboard on theirs, on the same port. To serve them from one machine, start "
                    "it with `bcsl app --address 0.0.0.0 --host NAME`."
                )
            st.code(f"{st.context.url or ''}?{urlencode(link)}", language=None, wrap_lines=True)
    if any(st.query_params.get(name) != value for name, value in link.items()):
        st.query_params.update(link)
    return str(setting), seed


def _show_outcome(lesson: Lesson, outcome: Outcome) -> None:
    beside_truth = len(outcome.panels) == 1
    row = st.container(key="stacks" if beside_truth else None)
    columns = row.columns([2, 3] if beside_truth else max(len(outcome.panels), 1))
    for place, panel in enumerate(outcome.panels):
        with columns[place]:
            st.markdown(f"**{panel.title}**")
            show_network(
                panel_drawing(panel, lesson.places),
                "",
                key=f"lesson_{lesson.key}_graph_{place + 1}",
                height=250,
                shared_layout=False,
                compact=True,
            )
    if lesson.key == "vote":
        how = "Each mark is an asymmetric edge. A perfect vote has all real edges on the right."
        show_figure(votes_figure(outcome.table), how, outcome.table, key="lesson_votes")
    if outcome.distribution:
        with columns[1]:
            how = "The higher the bars, the more probable that odds ratio."
            show_figure(
                distribution_figure(outcome.distribution), how, outcome.table, key="lesson_odds"
            )
    numbers = {
        name: st.column_config.NumberColumn(format=_number_format(name), alignment="left")
        for name in outcome.table.select_dtypes("number")
    }
    with columns[1] if beside_truth and not outcome.distribution else st.container():
        show_table(
            outcome.table, outcome.table_note, key=f"lesson_{lesson.key}", column_config=numbers
        )


def _number_format(column: str) -> str:
    return "%.0f%%" if column.startswith("%") else "%.3g"
