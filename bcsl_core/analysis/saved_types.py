"""The tag under which each type is saved.

Every later release must open today's files. So a class may move or be renamed, but its tag and its
field names stay, and a new field needs a default.
"""

from bcsl_core.analysis.analysis import Analysis, DataSummary
from bcsl_core.analysis.comparison import (
    CompareSettings,
    Comparison,
    Estimate,
    Explanation,
    Recovery,
)
from bcsl_core.averaging.blankets import BlanketGraph, Blankets, BlanketSet
from bcsl_core.averaging.odds_result import Mixtures, OddsRatios, OddsSettings
from bcsl_core.averaging.result import Convergence, DagDraws, Posterior
from bcsl_core.averaging.settings import AverageSettings
from bcsl_core.data.dataset import Dataset, Variable
from bcsl_core.data.raw import ReadOptions
from bcsl_core.data.recipe import ColumnRule, Recipe, RowFilter
from bcsl_core.data.rows import FlowStep
from bcsl_core.discovery.evidence import LocalSets, Removals
from bcsl_core.discovery.result import LearnResult, Marks, Structure
from bcsl_core.discovery.settings import LearnSettings, StabilitySettings
from bcsl_core.discovery.stability_result import StabilityResult
from bcsl_core.discovery.vote import Votes
from bcsl_core.graph.graph import Graph
from bcsl_core.graph.knowledge import Knowledge
from bcsl_core.ising.association import Association, AssociationSettings
from bcsl_core.ising.resample_results import Bootstrap, CaseDropping
from bcsl_core.ising.result import IsingResult
from bcsl_core.ising.settings import IsingSettings
from bcsl_core.simulation.network import BayesNet

TYPES: dict[str, type] = {
    "analysis": Analysis,
    "graph": Graph,
    "knowledge": Knowledge,
    "network": BayesNet,
    "data": Dataset,
    "data.summary": DataSummary,
    "data.variable": Variable,
    "data.flow_step": FlowStep,
    "recipe": Recipe,
    "recipe.read": ReadOptions,
    "recipe.column": ColumnRule,
    "recipe.filter": RowFilter,
    "learned": LearnResult,
    "learned.settings": LearnSettings,
    "learned.local_sets": LocalSets,
    "learned.removals": Removals,
    "learned.votes": Votes,
    "learned.structure": Structure,
    "learned.marks": Marks,
    "stability": StabilityResult,
    "stability.settings": StabilitySettings,
    "posterior": Posterior,
    "posterior.settings": AverageSettings,
    "posterior.draws": DagDraws,
    "posterior.convergence": Convergence,
    "blankets": Blankets,
    "blankets.set": BlanketSet,
    "blankets.graph": BlanketGraph,
    "odds": OddsRatios,
    "odds.settings": OddsSettings,
    "odds.mixtures": Mixtures,
    "ising": IsingResult,
    "ising.settings": IsingSettings,
    "ising.bootstrap": Bootstrap,
    "ising.case_dropping": CaseDropping,
    "association": Association,
    "association.settings": AssociationSettings,
    "comparison": Comparison,
    "comparison.settings": CompareSettings,
    "comparison.estimate": Estimate,
    "comparison.explanation": Explanation,
    "comparison.recovery": Recovery,
}
