"""Why the vote kept or dropped each edge on which its two variables disagreed."""

import pandas as pd
import streamlit as st

from bcsl_core.analysis.analysis import Analysis
from bcsl_core.discovery.result import LearnResult
from bcsl_core.discovery.settings import METHODS
from bcsl_core.report import learn_vote
from bcsl_core.report.glossary import explain
from bcsl_core.report.learn_evidence import (
    learner_findings,
    neighbour_reason,
    other_findings,
    vote_reason,
)
from bcsl_core.report.style import counted, markdown_text, vanished_levels
from pages.ui.evidence import badge, offer_posterior, show_finding
from pages.ui.frame import empty_state, page
from pages.ui.learn_form import need_learned
from pages.ui.menu import go_to
from pages.ui.widgets import open_tab, show_figure, show_table
from pages.ui.workspace import Workspace

_COLUMNS = {
    "proposer": st.column_config.TextColumn("This variable"),
    "other": st.column_config.TextColumn("Names this one"),
    "proposer_votes": st.column_config.NumberColumn("First's votes for"),
    "other_votes": st.column_config.NumberColumn("Second's votes for"),
    "aee": st.column_config.NumberColumn("AEE", format="%+.2f", help=explain("aee")),
    "tied": "Tied at first",
    "kept": "Kept",
    "in_graph": "In the final graph",
    "true_edge": "True edge",
}


def show_totals(table: pd.DataFrame, refined: bool) -> None:
    count, kept = len(table), int(table.kept.sum())
    st.subheader(
        f"{counted(count, 'disputed edge')}: {kept:,} kept, {count - kept:,} dropped",
        anchor=False,
        help=explain("asymmetric_edge", "and_or_rule"),
    )
    if "true_edge" in table:
        true = table.true_edge
        later = f" After refinement, the graph is right on **{(table.in_graph == true).sum():,}**."
        st.markdown(
            f"Against the known truth, the vote is right on **{(table.kept == true).sum():,}**. "
            f"Dropping them all (the AND rule) would be right on **{(~true).sum():,}**, and "
            f"keeping them all (the OR rule) on **{true.sum():,}**.{later * refined}"
        )


def pick_edge(workspace: Workspace, table: pd.DataFrame) -> int:
    """The position in the votes of the edge chosen by plot, table, list or buttons."""
    pairs = dict(zip(table.index, zip(table.proposer, table.other, strict=True), strict=True))
    order, wanted = list(pairs), set(workspace.chosen.get("vote", ()))
    closest_kept = order[max(int(table.kept.sum()) - 1, 0)]
    place = next((place for place in order if set(pairs[place]) == wanted), closest_kept)

    def choose(place: int) -> None:
        workspace.chosen["vote"] = pairs[place]

    with open_tab(["Plot", "Table"], "vote_overview") as view:
        if view == "Plot":
            show_figure(
                learn_vote.verdicts_figure(table, place),
                "Each stem is one disputed edge, kept if it ends above zero. The shaded one is "
                "explained below; click another to see why.",
                table,
                key="asymmetric_edges",
                on_click=lambda point: choose(point["customdata"][0]),
            )
        else:
            show_table(
                table,
                "One row per disputed edge. Click one to see why it was kept or dropped.",
                key="asymmetric_edges_table",
                on_click=lambda row: choose(order[row]),
                column_config=_COLUMNS,
                height=min(250, 36 * len(table) + 38),
            )
    labels = {f"{rank}. {a} — {b}": key for rank, (key, (a, b)) in enumerate(pairs.items(), 1)}
    rank = order.index(place)
    st.session_state.vote_edge = list(labels)[rank]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.selectbox(
            "Edge to inspect",
            labels,
            key="vote_edge",
            on_change=lambda: choose(labels[st.session_state.vote_edge]),
        )
        for label, icon, step in (("Previous", "arrow_back", -1), ("Next", "arrow_forward", 1)):
            target = order[(rank + step) % len(order)]
            st.button(label, icon=f":material/{icon}:", on_click=choose, args=(target,))
    return int(place)


def show_verdict(result: LearnResult, place: int) -> None:
    assert result.votes
    a, b = (result.names[variable] for variable in result.votes.pairs[place])
    kept = bool(result.votes.kept[place])
    with st.container(border=True, key="verdict"):
        action = "keeps" if kept else "drops"
        st.subheader(f"The vote {action} {markdown_text(f'{a} — {b}')}", anchor=False)
        vote, strict, lenient = st.columns([2, 1, 1], gap="medium")
        for column, rule, keeps, reason in (
            (vote, "BCSL's vote", kept, vote_reason(result.votes, place, result.names)),
            (strict, "AND rule", False, "Drops every disputed edge, true ones too."),
            (lenient, "OR rule", True, "Keeps every disputed edge, false ones too."),
        ):
            with column.container(gap=None):
                st.markdown(f"**{rule}** &nbsp;{badge('Keep' if keeps else 'Drop', keeps)}")
                st.markdown(markdown_text(reason))


def show_disagreement(result: LearnResult, place: int) -> None:
    assert result.votes
    pair = result.votes.pairs[place].tolist()
    heading = st.container(horizontal=True, vertical_alignment="center")
    heading.subheader("1. The two variables disagree", anchor=False, help=explain("local_set"))
    resample = heading.selectbox(
        "Neighbours found in",
        range(result.votes.scores.shape[2] + 1),
        format_func=lambda number: f"Resample {number}" if number else "The original table",
        label_visibility="collapsed",
        width=200,
    )
    for row, column in enumerate(st.columns(2, gap="medium")):
        target, other = pair[row], pair[1 - row]
        text = neighbour_reason(result, target, other)
        if resample:
            score = result.votes.scores[place, row, resample - 1]
            text = (
                f"In this resample {result.names[target]} "
                f"{'names' if score > 0 else 'does not name'} {result.names[other]}, so it scores "
                f"{score:+d}. Its neighbours match the original ones with F1 = "
                f"{result.votes.weights[place, row, resample - 1]:.2f}, which is its weight."
            )
        column.markdown(markdown_text(text))
    show_figure(
        learn_vote.neighbours_figure(result, place, resample),
        "Each variable searches for its own direct neighbours, and the disputed edge is the top "
        "branch on either side.",
        lambda: learn_vote.neighbours_table(result, place),
        key="neighbour_sets",
    )


def show_arithmetic(result: LearnResult, place: int) -> None:
    st.subheader(
        "2. Both are asked again on resampled rows",
        anchor=False,
        help=explain("resamples", "score_matrix", "weight_matrix", "weight_factor", "aee"),
    )
    st.markdown(
        "A real edge tends to come back when the rows are redrawn at random, and a fluke does "
        "not. A vote counts for less when the resample upset that variable's neighbours."
    )
    show_figure(
        learn_vote.arithmetic_figure(result, place),
        "Follow one column down: each variable's score times its weight joins the running total, "
        "blue (+) for the edge and orange (−) against.",
        lambda: learn_vote.arithmetic_table(result, place),
        key="vote",
    )
    for note in vanished_levels(result.votes.resamples_lacking_levels if result.votes else 0):
        st.caption(note)


def show_aftermath(workspace: Workspace, analysis: Analysis, place: int) -> None:
    assert analysis.learned and analysis.learned.votes
    a, b = analysis.learned.votes.pairs[place].tolist()
    st.subheader("3. What became of it, and what else is known", anchor=False)
    later = [
        finding
        for finding in learner_findings(analysis.learned, a, b)
        if finding.source not in ("Neighbour sets", "The vote")
    ]
    with st.grid(3, min_column_width=260, border=True):
        for finding in (*later, *other_findings(analysis, a, b)):
            show_finding(finding)
    with st.container(horizontal=True):
        offer_posterior(workspace, analysis)
        if st.button("Show this pair in the graph", icon=":material/account_tree:"):
            workspace.chosen["graph"] = analysis.names[a], analysis.names[b]
            go_to("Graph")


with page(
    "Asymmetric edges",
    "Sometimes A counts B among its direct neighbours, but B does not count A. Other methods keep "
    "all such edges or drop them all. BCSL puts each one to a vote.",
) as workspace:
    analysis, result = need_learned(workspace)
    if result.votes is None:
        empty_state(
            "This method holds no vote",
            f"The current graph comes from {METHODS[result.settings.method]}. "
            "Choose either form of BCSL on the Learn page to see its vote.",
            "Learn",
        )
    if not len(result.votes.pairs):
        empty_state(
            "There was nothing to vote on",
            "In this table every variable that names a neighbour is named in return. Disputes are "
            "commoner with many variables and few rows, as in the Alarm sample.",
            "Graph",
            "Data",
        )
    table = workspace.remember(
        "vote table",
        (result, analysis.truth),
        lambda: learn_vote.vote_table(result, analysis.truth),
    )
    show_totals(table, bool(result.refined))
    place = pick_edge(workspace, table)
    show_verdict(result, place)
    show_disagreement(result, place)
    show_arithmetic(result, place)
    show_aftermath(workspace, analysis, place)
