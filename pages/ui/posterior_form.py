"""The settings of model averaging on a page, the jobs that run it, and its verdict."""

import streamlit as st

from bcsl_core.analysis.analysis import Analysis
from bcsl_core.averaging.average import average, continue_sampling
from bcsl_core.averaging.result import Posterior
from bcsl_core.averaging.settings import AverageSettings
from bcsl_core.progress import Progress
from bcsl_core.report.glossary import explain
from bcsl_core.report.style import markdown_text
from pages.ui.frame import need_result
from pages.ui.jobs import start_job
from pages.ui.settings_form import SettingsForm
from pages.ui.warm_up import wait_for_kernels
from pages.ui.widgets import show_warnings
from pages.ui.workspace import Workspace

AVERAGING = "Averaging over graphs"
ENGINE_NAMES = {
    "auto": "Choose for me",
    "exact": "Exact",
    "mcmc": "Sampler",
    "paper": "The paper's sampler",
}
_SCORES = {"bde": "BDe, centred on the frequencies", "bdeu": "BDeu", "k2": "K2"}
_PRIORS = {"sparse": "Sparse: each edge costs", "uniform": "Uniform over graphs"}
_MODEL_FIELDS = ("score", "ess", "prior", "max_parents")
_MODELS = {"Recommended": AverageSettings(), "As published": AverageSettings.as_published()}
_ABOUT = {
    "Recommended": "Calibrated on simulated tables, rare answers included. It suits most tables.",
    "As published": "The model of Hullam et al.: K2, a uniform prior, up to 8 parents. It finds "
    "more edges, and its arrows partly reflect its prior.",
    None: "Your own model, as set under More settings.",
}


def averaging_form(workspace: Workspace) -> AverageSettings:
    form = SettingsForm("average", workspace.settings_of("posterior", AverageSettings()))
    first, second = st.columns(2)
    form.ask(
        second.selectbox,
        "engine",
        "Engine",
        "engine",
        options=ENGINE_NAMES,
        format_func=ENGINE_NAMES.get,
    )
    about = st.empty()
    with st.expander("More settings"), st.grid(3, min_column_width=220):
        _ask_details(form)
    settings = form.settings

    def model_of(settings: AverageSettings) -> dict[str, object]:
        return {name: getattr(settings, name) for name in _MODEL_FIELDS}

    def apply_model() -> None:
        if chosen := st.session_state.average_model:
            form.fill(**model_of(_MODELS[chosen]))

    matching = (name for name, model in _MODELS.items() if model_of(model) == model_of(settings))
    st.session_state.average_model = next(matching, None)
    model = first.segmented_control(
        "Model", _MODELS, key="average_model", on_change=apply_model, help=explain("score", "prior")
    )
    about.caption(_ABOUT[model])
    return settings


def _ask_details(form: SettingsForm[AverageSettings]) -> None:
    ask, number, engine = form.ask, st.number_input, form.values["engine"]
    ask(st.selectbox, "score", "Score", "score", options=_SCORES, format_func=_SCORES.get)
    ask(st.selectbox, "prior", "Prior", "prior", options=_PRIORS, format_func=_PRIORS.get)
    ask(number, "max_parents", "Most parents of a variable", "max_parents", step=1)
    no_ess = form.values["score"] == "k2"
    ask(number, "ess", "Equivalent sample size", "ess", step=1.0, format="%g", disabled=no_ess)
    kept = "Blankets, ancestors and odds ratios are estimated from this many graphs."
    ask(number, "draws", "Graphs to keep", help=kept, step=1000)
    ask(number, "seed", "Seed", "seed", step=1)
    sampled = {"disabled": engine == "exact"}
    ask(number, "chains", "Independent runs of a sampler", "convergence", step=1, **sampled)
    gap = "Largest gap allowed between runs"
    ask(number, "tolerance", gap, "convergence", step=0.01, format="%g", **sampled)
    if engine == "paper":
        ask(number, "paper_burn_in", "Burn-in steps", step=100_000)
        ask(number, "paper_steps", "Steps after the burn-in", step=100_000)
    else:
        cap = "2 lets the sampler work twice as long before it gives up on converging."
        ask(number, "effort", "Effort", help=cap, step=1.0, format="%g", **sampled)


def start_averaging(workspace: Workspace, settings: AverageSettings) -> None:
    dataset, knowledge = workspace.analysis.require_rows(), workspace.analysis.knowledge

    def work(progress: Progress) -> Posterior:
        wait_for_kernels("average", progress)
        return average(dataset, settings, knowledge, progress)

    start_job(AVERAGING, work, into="posterior", can_finish_early=settings.engine != "exact")


def need_posterior(workspace: Workspace) -> tuple[Analysis, Posterior]:
    action = "Average over graphs", lambda: start_averaging(workspace, AverageSettings())
    return need_result(workspace, "posterior", "posterior", "Posterior", action)


def warn_if_unconverged(workspace: Workspace, analysis: Analysis, posterior: Posterior) -> None:
    """Say that the sampler has not converged, and offer to go on from where it stopped."""
    if posterior.converged:
        return
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        st.warning(
            f"{markdown_text(posterior.verdict)} The pairs affected are marked with **?**.",
            title="Provisional result",
            icon=":material/hourglass_top:",
        )
        dataset = analysis.dataset if workspace.is_current(analysis) else None
        pressed = st.button(
            "Continue sampling",
            icon=":material/fast_forward:",
            disabled=dataset is None,
            help=None if dataset else "Continuing needs the rows that this result came from.",
        )
    if pressed and dataset:
        start_job(
            AVERAGING,
            lambda progress: continue_sampling(dataset, posterior, progress),
            into="posterior",
            can_finish_early=True,
        )


def show_other_warnings(warnings: tuple[str, ...], posterior: Posterior) -> None:
    """All but the verdict, which `warn_if_unconverged` has given."""
    show_warnings(line for line in warnings if line != posterior.verdict)
