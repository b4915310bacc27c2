"""The terms behind every help icon, the report's glossary and docs/glossary.md."""

from typing import NamedTuple


class Term(NamedTuple):
    topic: str
    title: str
    meaning: str  # plain text that reads the same as Markdown


_DATA = {
    "level": ("Level", "One of the values that a variable can take, such as yes or no. Every "
        "method here works on levels, so measurements are first cut into a few groups."),
    "reference_level": ("Reference level", "The level that odds ratios compare against, usually "
        "no, absent or lowest. Changing it inverts a ratio and leaves the network alone."),
    "binning": ("Binning", "Cutting a measurement into a few ordered groups. Quantiles give groups "
        "of similar size, equal width gives equal steps, and your own cut-points can follow a "
        "clinical rule. Results can depend on the cuts, so try a second choice."),
    "missing_values": ("Missing values", "Cells with no answer. Complete cases keeps only the rows "
        "that have every analysed variable. Treating missing as a level keeps the rows, but can "
        "link variables only because they go unanswered together."),
    "row_flow": ("Row flow", "How many rows were loaded, how many each step removed, and how many "
        "were analysed. All methods use the same rows."),
    "count_column": ("Count column", "In a frequency table, the column that says how many cases a "
        "row stands for. Survey weights and matched designs are not supported."),
    "recipe": ("Recipe", "Every choice that turns your file into the analysed table: columns, "
        "levels, cut-points, filters and missing values. It can be saved and used on a new file."),
    "knowledge": ("Prior knowledge", "What you know before seeing the data: the order of events, "
        "and arrows that must or must not appear. The Ising network does not use it."),
    "tiers": ("Time tiers", "Groups of variables in order of time. No arrow may point from a later "
        "tier to an earlier one. Variables in no tier are free."),
    "truth": ("True or reference graph", "A graph to score the results against, known from a "
        "simulation or taken from earlier work. It never changes what is learned."),
    "case_control": ("Case-control sampling", "Choosing rows by their outcome. This can link "
        "exposures that are unrelated in the population. Filter to controls only to check a link."),
}  # fmt: skip

_GRAPHS = {
    "edge": ("Edge", "A line between two variables that depend on each other directly: no other "
        "variables in the table account for their association."),
    "dag": ("DAG", "A directed acyclic graph: every edge is an arrow, and no path of arrows comes "
        "back to its start. An arrow runs from a parent to its child."),
    "cpdag": ("CPDAG", "One picture of all the DAGs that the data cannot tell apart. An edge is an "
        "arrow when they all agree on its direction, and a plain line when they do not."),
    "skeleton": ("Skeleton", "A graph's edges without their directions."),
    "collider": ("Collider", "A variable with two arrows pointing into it. Holding it fixed makes "
        "its parents look related, and that pattern is what lets data show a direction."),
    "spouse": ("Spouse", "Another parent of one of a variable's children. Spouses need not be "
        "related at all until their shared child is held fixed."),
    "ancestor": ("Ancestor", "A variable from which a path of arrows leads to another."),
    "markov_blanket": ("Markov blanket", "A variable's parents, children and spouses. Once they "
        "are known, the rest of the table says nothing more about it."),
    "hidden_cause": ("Hidden common cause", "Something that affects two variables but is not in "
        "the table. It can create an edge between them, and no method here can rule that out."),
    "shd": ("Structural Hamming distance (SHD)", "The number of pairs that differ from the true "
        "graph: missing, extra, reversed, or directed in only one of the two. Zero is perfect."),
    "precision": ("Precision", "Of the edges or arrowheads found, the share that are true."),
    "recall": ("Recall (sensitivity)", "Of the true edges or arrowheads, the share found."),
    "specificity": ("Specificity", "Of the pairs with no true edge, the share left unjoined."),
    "f1": ("F1", "Precision and recall in one number from 0 to 1, high only when both are high."),
}  # fmt: skip

_LEARNING = {
    "bcsl": ("BCSL", "Bootstrap-based causal structure learning. It finds each variable's "
        "neighbours, lets resamples vote where two variables disagree, then directs the edges."),
    "refined": ("Refined graph", "BCSL's graph after a wider search, which can add edges that no "
        "local set proposed and correct directions. It usually has fewer errors."),
    "method": ("Learning method", "Refined is the most accurate on our benchmarks. BCSL is the "
        "published method. AND and OR replace its vote with a fixed rule. PC, PC-stable, GSBN and "
        "MMHC are established methods to compare with."),
    "g_square": ("G² test", "A test of whether two variables are related, on their own or with "
        "others held fixed. It compares the counts with those expected if they were unrelated."),
    "alpha": ("Alpha", "The significance level of each independence test. A smaller alpha asks "
        "for more evidence, and so gives fewer edges."),
    "p_value": ("p-value", "How often unrelated variables would show an association this strong "
        "by chance. It is not the probability that an edge is real."),
    "conditioning_set": ("Conditioning set", "The variables held fixed in a test. Larger sets "
        "remove more indirect links, but need many more rows."),
    "separating_set": ("Separating set", "The variables that, held fixed, made a pair's "
        "association disappear. They are the reason why the pair has no edge."),
    "unreliable_test": ("Unreliable test", "A test with too few rows for its cells. It is not "
        "run, and a fixed rule gives its answer."),
    "local_set": ("Local set (local skeleton)", "The variables that stay related to one variable "
        "whatever else is held fixed: its likely parents and children, found by HITON-PC."),
    "asymmetric_edge": ("Asymmetric edge", "A pair that disagrees: one variable has the other in "
        "its local set, but not the other way round. One of the two searches made a mistake."),
    "and_or_rule": ("AND and OR rules", "Two fixed ways to settle a pair that disagrees. AND keeps "
        "an edge only when both variables choose it. OR keeps it when either does."),
    "resamples": ("Resamples (bootstrap)", "Tables of the same size as yours, made by drawing its "
        "rows at random with replacement. They show how much a result owes to chance. More "
        "resamples give steadier answers and take longer."),
    "score_matrix": ("Score matrix", "The votes on an asymmetric edge: for each of its two "
        "variables and each resample, +1 if the local set holds the other variable and -1 if not."),
    "weight_matrix": ("Weight matrix", "How much each vote counts, from 0 to 1: how closely the "
        "local set on that resample matches the one on the whole table, measured by F1."),
    "weight_factor": ("Weight factor", "The tie-break of the vote. When the votes cancel exactly, "
        "it adjusts their weights and they are counted again."),
    "aee": ("AEE", "Asymmetric edge evaluation: the weighted votes added up. Above zero, the edge "
        "is kept. It is not a probability."),
    "hill_climbing": ("Hill climbing", "A search that adds, removes or reverses one arrow at a "
        "time to improve the score. BCSL uses it to direct the skeleton."),
    "edge_stability": ("Edge stability (strength)", "The share of resamples in which the whole "
        "method, run again, joins the pair. Many papers keep edges above 0.85."),
    "direction": ("Direction", "Among the resamples that join a pair, the share in which the arrow "
        "points this way. Near 0.5, the data do not say which way it points."),
    "seed": ("Seed", "The number that fixes every random choice. The same table, settings and seed "
        "give the same result."),
}  # fmt: skip

_AVERAGING = {
    "model_averaging": ("Bayesian model averaging", "Weighing every possible network by how well "
        "it explains the data, instead of trusting the single best one."),
    "posterior": ("Edge posterior", "The probability that two variables are directly joined, given "
        "the data, the prior and the model. It adds up both directions of the arrow."),
    "threshold": ("Threshold", "Edges at or above this value are drawn. Moving it changes only the "
        "picture. The edges shown need not form a DAG."),
    "score": ("Score", "How a network's fit to the data is measured. BDeu and BDe treat networks "
        "that the data cannot tell apart alike. K2 does not, so its directions partly reflect "
        "its prior."),
    "bic": ("BIC", "A network's fit to the data, less a penalty for its size. Compare it only "
        "between networks on the same table."),
    "ess": ("Equivalent sample size (ESS)", "The strength of the prior on the probability tables, "
        "in imaginary rows. Larger values usually give more edges."),
    "prior": ("Structure prior", "What is believed about the network before the data. Sparse makes "
        "every edge earn its place. Uniform treats all networks alike, which favours dense ones."),
    "max_parents": ("Parent limit", "The most arrows that may point into one variable. A lower "
        "limit is faster, but too low a limit distorts the result."),
    "engine": ("Engine", "Exact sums over all networks, which is possible to about 20 variables. "
        "MCMC samples networks instead. Paper is the published sampler, which can get stuck. Auto "
        "chooses by time and memory."),
    "convergence": ("Convergence", "Whether samplers that started far apart now give the same "
        "probabilities. If they do not, sample for longer before relying on the marked pairs."),
    "monte_carlo_error": ("Monte Carlo error", "How much a probability would change with another "
        "seed. It shrinks with more sampling, not with more rows."),
    "swap_rate": ("Swap rate", "How often neighbouring tempered chains trade places. Rates near "
        "zero mean that the sampler has trouble moving between rival networks."),
    "target": ("Target (outcome)", "The variable whose blanket and odds ratios are reported."),
    "blanket_graph": ("Markov blanket graph (MBG)", "A target's blanket with the arrows into the "
        "target and into its children."),
    "odds_ratio": ("Odds ratio", "The odds of an outcome at one level of a factor, divided by its "
        "odds at the reference level. One means no association. It is not a causal effect."),
    "crude_odds_ratio": ("Crude odds ratio", "The odds ratio of the plain two-way table, with "
        "nothing held fixed. It includes indirect links."),
    "logistic_regression": ("Logistic regression", "The usual model of one outcome, with all other "
        "variables as predictors and no interactions. It uses no prior knowledge, so it also "
        "holds the outcome's consequences fixed."),
    "mbg_odds_ratio": ("MBG-based odds ratio", "The odds ratio in the Markov blanket graph (MBG), "
        "averaged over networks. It is exactly 1 in each network that leaves the factor outside "
        "the blanket, so its distribution has a spike at 1."),
    "adjusted_odds_ratio": ("Adjusted odds ratio", "The odds ratio with the other blanket members "
        "held fixed, averaged over their observed values. For a factor in the blanket, it is "
        "the closest to logistic regression. Exactly 1 means left out by the networks, not no "
        "effect."),
    "credible_interval": ("Credible interval", "The range that holds the value with the stated "
        "probability, given the data and the model. It includes doubt about the network itself."),
    "negligible_range": ("Negligible range", "The odds ratios that you consider too close to 1 to "
        "matter in practice."),
}  # fmt: skip

_ISING = {
    "ising": ("Ising network", "An undirected network of two-level variables, made by regressing "
        "each on all the others. Because it holds everything else fixed, it also joins spouses."),
    "ising_weight": ("Ising weight", "The log odds ratio of two variables with all others held "
        "fixed, shrunk towards zero. Positive means that they tend to be high together."),
    "ising_threshold": ("Ising threshold", "The log odds that a variable is high when all the "
        "others are low."),
    "lasso": ("Lasso", "A regression with a penalty that sets weak coefficients to exactly zero."),
    "gamma": ("EBIC gamma", "How strongly the extended BIC, which chooses the lasso's penalty, "
        "prefers fewer edges. Zero finds more edges; 0.25 is customary; 0.5 is cautious."),
    "bootstrap_proportion": ("Bootstrap proportion", "The share of resamples in which an edge's "
        "weight is not zero. It measures how repeatable the edge is, not how likely it is real."),
    "bootstrap_interval": ("Bootstrap interval", "The range of the middle 95% of an edge's weights "
        "over the resamples. The lasso shrinks weights, so it is not a significance test."),
    "centrality": ("Centrality", "How well connected a variable is. Check its stability first. A "
        "central variable is not for that reason a good one to intervene on."),
    "strength": ("Strength centrality", "The sum of a variable's edge weights, ignoring signs."),
    "expected_influence": ("Expected influence", "The sum of a variable's edge weights, with "
        "their signs."),
    "closeness": ("Closeness", "How short a variable's paths to all others are, where strong edges "
        "count as short."),
    "betweenness": ("Betweenness", "How often a variable lies on the shortest path between two "
        "others. It is often unstable."),
    "cs_coefficient": ("CS coefficient", "The largest share of rows that can be dropped while over "
        "95% of subsamples still correlate above 0.7 with the full result. Above 0.5 is good; "
        "below 0.25, do not interpret the ranking."),
    "difference_test": ("Difference test", "Whether the bootstrap interval of the difference "
        "between two edges or centralities excludes zero. It is not corrected for multiple tests."),
    "chi_square": ("Chi-square association", "A test of each pair on its own. It cannot tell "
        "direct links from indirect ones."),
    "benjamini_hochberg": ("Benjamini-Hochberg correction", "An adjustment of p-values for many "
        "tests, which limits the expected share of false findings."),
}  # fmt: skip

_RESULTS = {
    "disagreement": ("Disagreement", "A pair that one method joins and another does not. Common "
        "reasons are a shared child, a third variable that explains the link, or too few rows."),
    "saved_analysis": ("Saved analysis", "One .bcsl file with the recipe, settings, results and "
        "layout. It opens without recomputing, and holds your rows only if you choose so."),
    "side_by_side": ("Side by side", "Two analyses on one layout, such as two subgroups. It "
        "describes differences and does not test them: fewer rows alone give fewer edges."),
    "name_map": ("Name map", "BIF files and bnlearn model strings cannot hold every name, so they "
        "use plain identifiers. The name map leads back to your names and levels."),
    "bif": ("BIF", "A text format for a network with its probability tables, which most Bayesian "
        "network programs read."),
    "noise": ("Noise", "The share of simulated cells that are replaced by a random level."),
}  # fmt: skip

GLOSSARY: dict[str, Term] = {
    key: Term(topic, title, meaning)
    for topic, terms in {
        "Data": _DATA,
        "Graphs": _GRAPHS,
        "Learning one graph": _LEARNING,
        "Averaging over graphs": _AVERAGING,
        "Ising networks": _ISING,
        "Results": _RESULTS,
    }.items()
    for key, (title, meaning) in terms.items()
}


def explain(*keys: str) -> str:
    """The Markdown for a help icon."""
    return "\n\n".join(f"**{GLOSSARY[key].title}.** {GLOSSARY[key].meaning}" for key in keys)
