"""The home page, and the script that `streamlit run` starts.

It imports no method until one is needed, so that it appears at once.
"""

import streamlit as st

from bcsl_core.analysis.analysis import Analysis
from bcsl_core.report.style import counted, markdown_text
from pages.ui.frame import PRODUCT, page
from pages.ui.menu import ROOT, go_to, link

_QUESTIONS = (
    (
        "What depends directly on what?",
        "BCSL separates direct links from those that only pass through other variables, and "
        "shows the evidence on every edge.",
        ("Learn", "Asymmetric edges", "Graph"),
    ),
    (
        "How sure, and how strong?",
        "Averaging over all plausible graphs gives each edge a probability, and each effect an "
        "odds ratio with its uncertainty.",
        ("Posterior", "Odds ratios"),
    ),
    (
        "Does another method agree?",
        "The Ising network is the usual model of symptoms. Set it beside the others, and see why "
        "they differ where they do.",
        ("Ising", "Compare"),
    ),
)


def findings(analysis: Analysis) -> list[tuple[str, str]]:
    """A page and a sentence for each result so far."""
    found = []
    if learned := analysis.learned:
        counts = learned.step_counts()
        pairs = counts["Pairs of variables"]
        found += [("Graph", f"{counts['Edges']:,} of {pairs:,} pairs are directly linked")]
        if learned.votes and counts["Asymmetric"]:
            disputed = counted(counts["Asymmetric"], "disputed edge")
            found += [
                ("Asymmetric edges", f"The vote kept {counts['Kept by the vote']} of {disputed}")
            ]
    if analysis.posterior:
        sure = counted(int((analysis.posterior.presence >= 0.95).sum()) // 2, "edge")
        doubt = "" if analysis.posterior.converged else " (not converged)"
        found += [("Posterior", f"{sure} with a probability of 95% or more{doubt}")]
    if analysis.odds_ratios:
        outcome = markdown_text(analysis.odds_ratios.targets[0])
        found += [("Odds ratios", f"What goes with higher odds of {outcome}")]
    if analysis.ising:
        edges = counted(len(analysis.ising.graph.edges()), "edge")
        found += [("Ising", f"The Ising network has {edges}")]
    if analysis.comparison:
        found += [("Compare", "Where the methods disagree, and why")]
    return found


def show_results(analysis: Analysis) -> None:
    st.subheader(f"Results for {markdown_text(analysis.title or 'this table')}", anchor=False)
    picture, summary = (
        st.container(key="stacks").columns([3, 2], gap="medium")
        if analysis.learned
        else (None, st.container())
    )
    if picture and analysis.learned:
        from bcsl_core.report.learn_network import ARROWS, imposed_key, learn_drawing
        from pages.ui.network import show_network

        with picture:
            show_network(
                learn_drawing(analysis.learned),
                ARROWS + imposed_key(analysis.learned),
                key="home_graph",
                height=340,
            )
    with summary.container(key="findings", gap="xsmall"):
        for name, sentence in findings(analysis):
            link(name, sentence)
        link("Report", "Save the analysis, or download a report")


with page(PRODUCT) as workspace:
    words, picture = st.columns([3, 2], gap="large")
    with words:
        with st.container(key="lead"):
            st.markdown(
                "Find out which variables in your table **depend directly** on which, and which "
                "only look related through others. Then see **how sure** you can be of every link."
            )
        with st.container(horizontal=True):
            if st.button(
                "Run the full example", type="primary", icon=":material/play_arrow:", size="large"
            ):
                from pages.ui.example import start_example

                start_example(workspace)
            if st.button("Open your own data", icon=":material/upload_file:", size="large"):
                go_to("Data")
        st.caption(
            "The example runs every method on a simulated wellbeing survey. Your own data can be "
            "CSV, Excel, SPSS, Stata or Parquet, and go no further than the computer that runs "
            "this dashboard."
        )
    picture.image(ROOT / "pages/ui/home_picture.svg", width=380)
    if workspace.analysis.results:
        show_results(workspace.analysis)
    with st.grid(3, min_column_width=240):
        for question, answer, pages in _QUESTIONS:
            with st.card(question):
                st.markdown(answer)
                with st.container(horizontal=True, gap="xsmall"):
                    for name in pages:
                        link(name)
    st.caption(
        "The methods work on categories, so measurements are put into bins. Arrows can be read as "
        "causes only if no common cause is missing from the table."
    )
    link("Lab", "New to these methods? The Lab has short lessons")
