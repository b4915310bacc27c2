"""One group of a table's rows, analysed so that it can be set beside another."""

from dataclasses import replace

from bcsl_core.analysis.analysis import Analysis
from bcsl_core.analysis.plan import Plan
from bcsl_core.analysis.run import run_plan
from bcsl_core.arrays import Bools
from bcsl_core.data.rows import FlowStep
from bcsl_core.data.split import split_in_two
from bcsl_core.errors import require
from bcsl_core.ising.fit import fit_ising
from bcsl_core.progress import Progress


def analyse_group(
    whole: Analysis, rows: Bools, title: str, plan: Plan, progress: Progress | None = None
) -> Analysis:
    """Run the plan on these rows. Every cut-point stays that of the whole table."""
    dataset = whole.require_rows()
    part = replace(dataset, codes=dataset.codes[:, rows], warnings=())
    varies = part.varies
    require(varies.sum() >= 2, f"Too few rows have {title} to analyse. Choose a larger group.")
    part = part.keeping(varies, "constant in this group")
    group = Analysis(
        title,
        part,
        flow=(*whole.flow, FlowStep(f"With {title}", part.rows)),
        knowledge=whole.knowledge.renamed({name: name for name in part.names}),
        layout=whole.layout,
    )
    group = run_plan(group, replace(plan, ising=None), progress)
    if plan.ising:  # left to itself, it would split each variable at the group's own median
        binary = split_in_two(dataset)[0].keeping(varies, "")
        binary = replace(binary, codes=binary.codes.compress(rows, axis=1))
        group = group.with_results(ising=fit_ising(binary, plan.ising, progress))
    return group
