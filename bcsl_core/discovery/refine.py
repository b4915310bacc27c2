"""The refined graph: anneal from BCSL's DAG, sample around the optimum, and take the consensus."""

from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from bcsl_core.arrays import Bools, Floats
from bcsl_core.averaging.result import DagDraws
from bcsl_core.averaging.sampler.ensemble import Ensemble, hottest_beta, new_ensemble
from bcsl_core.averaging.sampler.ladder import Target
from bcsl_core.averaging.sampler.model import Model, ScoreCache, new_model
from bcsl_core.averaging.sampler.tuning import promising_pairs
from bcsl_core.discovery.refine_consensus import consensus_dag, mark_shares
from bcsl_core.graph.knowledge import Constraints
from bcsl_core.progress import Progress
from bcsl_core.stats.scores import centred_bde
from bcsl_core.stats.table import Table

STRENGTHS = (8.0, 32.0)  # equivalent sample sizes, of which each family takes the mean likelihood
PULL = 0.4  # how far pseudo-counts follow the marginals, from 0 (BDeu) to 1
EDGE_ODDS = 0.7  # the prior odds of a first parent, over the share of pairs that are joined
EXTRA_PAIRS = 30  # counted as unjoined in that share, which keeps it low on tiny tables
CROWDING = 0.5  # the k-th parent has k to this power times those odds
MAX_PARENTS = 8

SCOUTS, CHAINS = 2, 8  # the chains that find candidate pairs, and those that give the draws
COOLING_SWEEPS, SAMPLING_SWEEPS = 130, 100
SMALL_TABLE = 100  # up to this many variables, twice the sweeps are cheap
DRAWS_PER_CHAIN = 25


class Refinement(NamedTuple):
    dag: Bools  # its CPDAG is the answer
    arrows: Floats  # the share of draws whose CPDAG has row → column
    lines: Floats  # the share with row - column


def refine_table(
    table: Table,
    start: Bools,
    skeleton: Bools,
    constraints: Constraints,
    seed: int,
    progress: Progress,
) -> Refinement:
    """Refine the DAG `start`, which obeys the constraints."""
    progress.stage("Refining the graph", 6)
    variables = len(start)
    model = _model(table, constraints, max(MAX_PARENTS, int(start.sum(axis=0).max())))
    target = Target(model, ScoreCache(variables * min(variables**2, 2500)))
    hottest, effort = hottest_beta(table.rows) / 2, 2 if variables <= SMALL_TABLE else 1
    ensemble = new_ensemble(target, start, SCOUTS + CHAINS, seed)
    scouts = ensemble._replace(chains=ensemble.chains[:SCOUTS])
    ensemble = ensemble._replace(chains=ensemble.chains[SCOUTS:])

    candidates = (promising_pairs(model, np.zeros_like(start), 12, progress) | skeleton) * 1.0
    progress.advance()
    scouts = scouts.among(candidates + _joined(scouts))
    scouts = scouts.run(target, effort * COOLING_SWEEPS, progress, cool_from=hottest)[0]
    progress.advance()
    # Given its other parents, a variable can depend on one with which it has no association.
    candidates += promising_pairs(model, scouts.coldest_dags()[0], 8, progress)
    progress.advance()

    edges = scouts.coldest_dags().sum() / SCOUTS
    priors = model.priors + np.log((edges + 1) / (variables + 1)) * np.arange(len(model.priors))
    target = target._replace(model=model._replace(priors=priors))
    ensemble = ensemble.among(candidates + _joined(scouts))
    ensemble = ensemble.run(target, effort * COOLING_SWEEPS, progress, cool_from=hottest)[0]
    progress.advance()
    ensemble = ensemble.among(candidates + _joined(ensemble))
    ensemble = ensemble.run(target, effort * SAMPLING_SWEEPS // 4, progress)[0]
    records = ensemble.run(target, effort * SAMPLING_SWEEPS, progress, DRAWS_PER_CHAIN)[1]
    progress.advance()

    parents = np.concatenate([record.parents[:, 0] for record in records])
    draws = DagDraws.from_parents(parents, np.arange(CHAINS).repeat(DRAWS_PER_CHAIN))
    arrows, lines = mark_shares(draws, constraints, progress)
    dag = consensus_dag(draws, arrows, lines, constraints, progress)
    progress.advance()
    return Refinement(dag, arrows, lines)


def _model(table: Table, constraints: Constraints, most_parents: int) -> Model:
    """The model for about as many edges as variables."""
    sizes, variables = np.arange(most_parents + 1), len(table.levels)
    joined_share = (variables + 1) / (variables * (variables - 1) / 2 + EXTRA_PAIRS)
    priors = sizes * np.log(EDGE_ODDS * joined_share) + CROWDING * gammaln(sizes + 1)
    # The prior alone would join variables of which only one level was seen.
    varies = np.maximum.reduceat(table.totals, table.first[:-1]) < table.rows
    constraints = constraints._replace(allowed=constraints.allowed & np.outer(varies, varies))
    score = centred_bde(table, STRENGTHS[0], PULL)._replace(stronger=STRENGTHS[1] / STRENGTHS[0])
    return new_model(table, score, priors, constraints)


def _joined(ensemble: Ensemble) -> Floats:
    """Extra weight for the pairs that some chain has joined, where most moves succeed."""
    arcs = np.logical_or.reduce(ensemble.coldest_dags())
    return 4.0 * (arcs | arcs.T)
