"""A methods section with the settings that were really used, and its references."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from bcsl_core.analysis.analysis import Analysis
from bcsl_core.analysis.plan import Plan
from bcsl_core.data.raw import spell
from bcsl_core.data.recipe import DEFAULT_RULE, ColumnRule, Recipe
from bcsl_core.discovery.settings import BY_TESTS_ALONE
from bcsl_core.report.style import counted, vanished_levels
from bcsl_core.wording import listed

# By how the text cites them.
REFERENCES = {
    "Aliferis et al., 2010": "Aliferis, C. F., Statnikov, A., Tsamardinos, I., Mani, S., & "
    "Koutsoukos, X. D. (2010). Local causal and Markov blanket induction for causal discovery and "
    "feature selection for classification, part I. Journal of Machine Learning Research, 11.",
    "van Borkulo et al., 2014": "van Borkulo, C. D., Borsboom, D., Epskamp, S., Blanken, T. F., "
    "Boschloo, L., Schoevers, R. A., & Waldorp, L. J. (2014). A new method for constructing "
    "networks from binary data. Scientific Reports, 4, 5918.",
    "Colombo & Maathuis, 2014": "Colombo, D., & Maathuis, M. H. (2014). Order-independent "
    "constraint-based causal structure learning. Journal of Machine Learning Research, 15, "
    "3741–3782.",
    "Cooper & Herskovits, 1992": "Cooper, G. F., & Herskovits, E. (1992). A Bayesian method for "
    "the induction of probabilistic networks from data. Machine Learning, 9, 309–347.",
    "Epskamp et al., 2018": "Epskamp, S., Borsboom, D., & Fried, E. I. (2018). Estimating "
    "psychological networks and their accuracy: A tutorial paper. Behavior Research Methods, 50, "
    "195–212.",
    "Friedman et al., 1999": "Friedman, N., Goldszmidt, M., & Wyner, A. (1999). Data analysis with "
    "Bayesian networks: A bootstrap approach. Uncertainty in Artificial Intelligence, 15.",
    "Guo et al., 2022": "Guo, X., Wang, Y., Huang, X., Yang, S., & Yu, K. (2022). Bootstrap-based "
    "causal structure learning. ACM International Conference on Information and Knowledge "
    "Management, 31.",
    "Heckerman et al., 1995": "Heckerman, D., Geiger, D., & Chickering, D. M. (1995). Learning "
    "Bayesian networks: The combination of knowledge and statistical data. Machine Learning, 20, "
    "197–243.",
    "Hullam et al., 2017": "Hullam, G., Juhasz, G., Deakin, B., & Antal, P. (2017). Structural and "
    "parametric uncertainties in full Bayesian and graphical lasso based approaches: Beyond edge "
    "weights in psychological networks. IEEE Conference on Computational Intelligence in "
    "Bioinformatics and Computational Biology.",
    "Margaritis & Thrun, 1999": "Margaritis, D., & Thrun, S. (1999). Bayesian network induction "
    "via local neighborhoods. Advances in Neural Information Processing Systems, 12, 505–511.",
    "Spirtes et al., 2000": "Spirtes, P., Glymour, C., & Scheines, R. (2000). Causation, "
    "prediction, and search. MIT Press.",
    "Tian & He, 2009": "Tian, J., & He, R. (2009). Computing posterior probabilities of structural "
    "features in Bayesian networks. Uncertainty in Artificial Intelligence, 25.",
    "Tsamardinos et al., 2006": "Tsamardinos, I., Brown, L. E., & Aliferis, C. F. (2006). The "
    "max-min hill-climbing Bayesian network structure learning algorithm. Machine Learning, 65, "
    "31–78.",
}
_MOST_RECODINGS = 12
_HITON = "HITON-PC (Aliferis et al., 2010)"
_BCSL = f"bootstrap-based causal structure learning (BCSL; Guo et al., 2022), based on {_HITON}"
_LEARNERS = {
    "refined": _BCSL,
    "bcsl": _BCSL,
    "and": f"{_HITON}, keeping an edge when both of its variables chose it",
    "or": f"{_HITON}, keeping an edge when either of its variables chose it",
    "pc": "the PC algorithm (Spirtes et al., 2000)",
    "pc-stable": "the PC-stable algorithm (Colombo & Maathuis, 2014)",
    "gsbn": "the grow-shrink algorithm (Margaritis & Thrun, 1999)",
    "mmhc": "max-min hill climbing (Tsamardinos et al., 2006)",
}
_SCORES = {
    "bde": "a BDe score (Heckerman et al., 1995; pseudo-counts proportional to the square roots "
    "of the marginal frequencies)",
    "bdeu": "the BDeu score (Heckerman et al., 1995)",
    "k2": "the K2 score (Cooper & Herskovits, 1992)",
}


class Methods(NamedTuple):
    paragraphs: list[str]
    references: list[str]

    def __str__(self) -> str:
        return "\n\n".join([*self.paragraphs, "References", *self.references]) + "\n"


def methods_text(analysis: Analysis) -> Methods:
    parts = (_data, _learning, _averaging, _ising, _software)
    paragraphs = [" ".join(sentences) for part in parts if (sentences := part(analysis))]
    cited = [full for short, full in REFERENCES.items() if short in " ".join(paragraphs)]
    return Methods(paragraphs, cited)


def _data(analysis: Analysis) -> list[str]:
    summary, knowledge = analysis.summary, analysis.knowledge
    size = f"{counted(summary.rows, 'case')} on {len(analysis.names)} discrete variables"
    text = [f"We analysed {size}."]
    if len(analysis.flow) > 1:
        steps = "; ".join(f"{s[:1].lower()}{s[1:]}, {rows:,}" for s, rows in analysis.flow)
        text.append(f"The rows at each step were: {steps}.")
    if analysis.recipe:
        text += _recoding(analysis.recipe, analysis.names)
    if analysis.binary:
        text.append("Variables with more than two levels were split in two for every method.")
    if knowledge:
        sizes = {
            "time tier": len(knowledge.tiers),
            "forbidden arrow": len(knowledge.forbidden),
            "required arrow": len(knowledge.required),
        }
        stated = ", ".join(counted(number, noun) for noun, number in sizes.items() if number)
        text.append(f"Directed graphs were constrained by prior knowledge ({stated}).")
    return text


def _recoding(recipe: Recipe, names: tuple[str, ...]) -> Iterator[str]:
    """One sentence for each way of recoding, with the variables that it was applied to."""
    rules = {rule.name or column: rule for column, rule in recipe.columns.items()}
    applied_to = defaultdict(list)
    for name in names:
        for action in _actions(rules.get(name, DEFAULT_RULE)):
            applied_to[action].append(name)
    for action, variables in list(applied_to.items())[:_MOST_RECODINGS]:
        yield f"In {listed(variables, 20)}, we {action}."
    if len(applied_to) > _MOST_RECODINGS:
        yield f"The recipe lists {counted(len(applied_to) - _MOST_RECODINGS, 'further recoding')}."
    if recipe.missing == "level":
        yield "A missing value was treated as a level of its own."


def _actions(rule: ColumnRule) -> Iterator[str]:
    if rule.missing:
        yield f"treated {listed(rule.missing)} as missing"
    if rule.kind == "binned":
        yield f"cut the values into ordered groups at {', '.join(map(spell, rule.cuts))}"
    elif rule.merge:
        values_of = defaultdict(list)
        for value, level in rule.merge.items():
            values_of[level].append(value)
        parts = (f"{listed(values)} as '{level}'" for level, values in values_of.items())
        yield f"recoded {'; and '.join(parts)}"


def _learning(analysis: Analysis) -> list[str]:
    text = []
    if learned := analysis.learned:
        s = learned.settings
        most = "any number of" if s.max_conditioning is None else f"at most {s.max_conditioning}"
        text.append(
            f"We learned a graph with {_LEARNERS[s.method]}. Independence was tested with G² at "
            f"alpha = {s.alpha:g}, given {most} variables, where a table had at least "
            f"{s.rows_per_cell:g} cases per cell on average."
        )
        if learned.votes:
            text.append(
                f"A weighted vote over {counted(s.resamples, 'bootstrap resample')} settled "
                f"{counted(len(learned.votes.pairs), 'asymmetric edge')}, and kept "
                f"{learned.votes.kept.sum()}."
            )
            text += vanished_levels(learned.votes.resamples_lacking_levels)
        if s.method not in BY_TESTS_ALONE:
            text.append(
                f"Edges were oriented by tabu hill climbing on {_SCORES['bdeu']} with an "
                f"equivalent sample size of {s.ess:g}."
            )
        if learned.refined:
            text.append(
                "That graph was then refined by BCSL Studio's annealed search over a wider set of "
                "candidate edges, which is not part of the published method."
            )
        text.append("We report the result as a completed partially directed acyclic graph (CPDAG).")
    if stability := analysis.stability:
        learner = stability.settings.learner
        which = "the whole procedure"
        if not learned or learner != learned.settings:
            which = f"{_LEARNERS[learner.method]} (alpha = {learner.alpha:g})"
        text.append(
            f"Edge stability is the share of {counted(stability.resamples, 'bootstrap resample')} "
            f"in which {which} joined a pair (Friedman et al., 1999)."
        )
        if learner.method == "refined":
            text.append("In those reruns the refinement started from the AND rule, with no vote.")
        text += vanished_levels(stability.resamples_lacking_levels)
    return text


def _averaging(analysis: Analysis) -> list[str]:
    if not (posterior := analysis.posterior):
        return []
    s = posterior.settings
    ess = "" if s.score == "k2" else f" with an equivalent sample size of {s.ess:g}"
    cost = -s.edge_log_prior(len(posterior.names))
    prior = f"a log prior of {-cost:.2f} per edge" if cost else "a uniform prior over graphs"
    text = [
        "Posterior probabilities of edges came from Bayesian model averaging over directed acyclic "
        f"graphs (Hullam et al., 2017), using {_SCORES[s.score]}{ess}, {prior}, and at most "
        f"{counted(s.max_parents, 'parent')} per variable."
    ]
    if convergence := posterior.convergence:
        kind = "single-edge" if posterior.engine == "paper" else "tempered"
        text.append(
            f"They were estimated from {len(convergence.traces)} independent runs of {kind} Markov "
            f"chain Monte Carlo. The runs differed by at most {convergence.largest_gap:.3f} on any "
            f"pair, and {'met' if convergence.converged else 'did not meet'} the convergence "
            f"criterion (tolerance {s.tolerance:g})."
        )
    else:
        text.append("They were computed exactly, by summing over all graphs (Tian & He, 2009).")
    if odds := analysis.odds_ratios or analysis.pair_odds:
        fewest, most = odds.draws_used.min(), odds.draws_used.max()
        draws = f"{most:,}" if fewest == most else f"{fewest:,} to {most:,}"
        text.append(
            f"Odds ratios were computed within the outcome's Markov blanket graph for {draws} "
            "draws of a graph and its parameters, and equal 1 where a factor lies outside the "
            "blanket. We report their geometric mean and 95% credible interval."
        )
        if odds.logistic is not None:
            text.append("As a check, we fitted a logistic regression on all other variables.")
    return text


def _ising(analysis: Analysis) -> list[str]:
    text = []
    if ising := analysis.ising:
        s = ising.settings
        text.append(
            "We estimated an Ising network by nodewise logistic lasso regression, with penalties "
            f"chosen by EBIC (gamma = {s.gamma:g}) and the {s.rule.upper()} rule (van Borkulo et "
            "al., 2014)."
        )
        if ising.split:
            text.append(f"For this we split {listed(ising.split, 20)} in two.")
        if ising.bootstrap:
            stability = f", and stability on {s.subsample_count:,} case-dropping subsamples"
            text.append(
                f"Intervals and proportions rest on {counted(s.resamples, 'bootstrap resample')}"
                f"{stability if ising.case_dropping else ''} (Epskamp et al., 2018)."
            )
    if association := analysis.association:
        correction = "the Benjamini-Hochberg" if association.settings.correct else "no"
        text.append(
            "As a baseline, each pair was tested with Pearson's chi-square at alpha = "
            f"{association.settings.alpha:g}, with {correction} correction for multiple tests."
        )
    return text


def _software(analysis: Analysis) -> list[str]:
    seeds = sorted({s.seed for s in vars(Plan.of(analysis)).values() if hasattr(s, "seed")})
    which = f", with random seed {' and '.join(map(str, seeds))}" if seeds else ""
    return [f"The analysis used BCSL Studio {analysis.version}{which}."]
