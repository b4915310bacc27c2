"""Learn one graph: find local sets, make them symmetric, orient the result, and refine it."""

import time
from typing import NamedTuple

from bcsl_core.arrays import Bools
from bcsl_core.data.dataset import Dataset
from bcsl_core.discovery.colliders import orient_colliders
from bcsl_core.discovery.evidence import LocalSets
from bcsl_core.discovery.grow_shrink import grow_shrink_sets
from bcsl_core.discovery.hill_climbing import climb
from bcsl_core.discovery.hiton import hiton_sets
from bcsl_core.discovery.local import local_sets, pair_standing
from bcsl_core.discovery.mmpc import mmpc_sets
from bcsl_core.discovery.pc import pc_sets
from bcsl_core.discovery.refine import Refinement, refine_table
from bcsl_core.discovery.resampling import hold_votes
from bcsl_core.discovery.result import LearnResult, Marks, Structure
from bcsl_core.discovery.separation import FORBIDDEN
from bcsl_core.discovery.settings import BY_TESTS_ALONE, LearnSettings
from bcsl_core.discovery.vote import Votes
from bcsl_core.errors import require
from bcsl_core.graph.equivalence import cpdag, dag_extension
from bcsl_core.graph.graph import Graph
from bcsl_core.graph.knowledge import NO_KNOWLEDGE, Constraints, Knowledge
from bcsl_core.progress import Progress
from bcsl_core.stats.canonical import canonical_form
from bcsl_core.stats.gsquare import g_square_test
from bcsl_core.stats.scores import bic
from bcsl_core.stats.table import Table


class Steps(NamedTuple):
    """What each step found, in the table's own order."""

    sets: LocalSets
    votes: Votes | None
    skeleton: Bools
    dag: Bools
    arcs: Bools  # the CPDAG
    refinement: Refinement | None = None


def learn(
    dataset: Dataset,
    settings: LearnSettings | None = None,
    knowledge: Knowledge = NO_KNOWLEDGE,
    progress: Progress | None = None,
) -> LearnResult:
    started = time.perf_counter()
    settings, progress = settings or LearnSettings(), progress or Progress()
    require_learnable(dataset)
    form = canonical_form(dataset)
    constraints = knowledge.constraints(dataset.names).reordered(form.order)
    steps = run_steps(form.table, constraints, settings, progress)

    def structure(dag: Bools, arcs: Bools) -> Structure:
        graph = Graph(dataset.names, form.restore(arcs))
        return Structure(graph, form.restore(dag), bic(form.table, dag))

    oriented, refined, marks = structure(steps.dag, steps.arcs), None, None
    if found := steps.refinement:
        refined = structure(found.dag, cpdag(found.dag, constraints))
        marks = Marks(form.restore(found.arrows), form.restore(found.lines))
    return LearnResult(
        settings=settings,
        names=dataset.names,
        knowledge=knowledge,
        local_sets=steps.sets.renumbered(form.order, form.rank),
        votes=steps.votes.renumbered(form.order) if steps.votes else None,
        skeleton=form.restore(steps.skeleton),
        oriented=oriented,
        refined=refined,
        marks=marks,
        warnings=_warnings(steps, refined or oriented, dataset.rows, settings),
        seconds=time.perf_counter() - started,
    )


def require_learnable(dataset: Dataset) -> None:
    enough = len(dataset.variables) >= 2 and dataset.rows >= 1
    require(enough, "A network needs at least two variables and one row.")


def run_steps(
    table: Table,
    constraints: Constraints,
    settings: LearnSettings,
    progress: Progress,
    answer_only: bool = False,
) -> Steps:
    """With `answer_only`, the refinement starts from the AND rule's graph and no vote is held."""
    method, standing = settings.method, pair_standing(constraints)
    limits = settings.rows_per_cell, settings.unreliable_on_original, settings.max_conditioning
    test = g_square_test(table, settings.alpha, *limits)

    if method in BY_TESTS_ALONE:
        if method == "gsbn":
            sets, may_collide = grow_shrink_sets(table, test, standing, progress)
        else:
            sets = pc_sets(table, test, standing, progress, stable=method == "pc-stable")
            may_collide = standing != FORBIDDEN  # a forbidden pair has no separating set to read
        arcs = orient_colliders(sets, constraints, may_collide)
        return Steps(sets, None, sets.members, dag_extension(arcs), arcs)

    find = mmpc_sets if method == "mmhc" else hiton_sets
    sets = local_sets(find, table, test, standing, progress, test.max_given)
    skeleton, votes = sets.proposed if method == "or" else sets.agreed, None
    if method == "bcsl" or (method == "refined" and not answer_only):
        votes = hold_votes(table, test, standing, sets.members, settings, progress)
        a, b = votes.pairs[votes.kept].T
        skeleton[a, b] = skeleton[b, a] = True
    dag = climb(table, skeleton, constraints, settings, progress)
    refinement = None
    if method == "refined":
        refinement = refine_table(table, dag, skeleton, constraints, settings.seed, progress)
    return Steps(sets, votes, skeleton, dag, cpdag(dag, constraints), refinement)


def _warnings(
    steps: Steps, answer: Structure, rows: int, settings: LearnSettings
) -> tuple[str, ...]:
    warnings = []
    if untested := int((steps.sets.degrees < 0).sum()) // 2:
        warnings.append(
            f"{untested:,} pairs of variables have too many level combinations to be tested on "
            f"{rows:,} rows (a test needs {settings.rows_per_cell:g} rows per combination). "
            "Merging levels would let them be tested."
        )
    if not answer.graph.arcs.any():
        warnings.append(
            "No edges were found. That is a valid result: either the variables are unrelated, "
            f"or {rows:,} rows are too few to show their relations."
        )
    return tuple(warnings)
