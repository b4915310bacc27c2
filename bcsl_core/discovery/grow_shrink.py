"""GSBN (Margaritis and Thrun 1999): Markov blankets first, then the neighbours within them."""

from bcsl_core.arrays import Bools, Ints
from bcsl_core.discovery.evidence import LocalSets
from bcsl_core.discovery.local import (
    Findings,
    joined_removals,
    local_sets,
    new_candidates,
    rank_candidates,
    target_shares,
)
from bcsl_core.discovery.pc import Thinning, both_ways, thin
from bcsl_core.discovery.separation import FREE, REQUIRED, Search, log_separation
from bcsl_core.jit import as_int, inner, kernel
from bcsl_core.progress import Progress
from bcsl_core.stats.gsquare import GSquare, g_square, is_dependent
from bcsl_core.stats.table import Table


def grow_shrink_sets(
    table: Table, test: GSquare, standing: Ints, progress: Progress
) -> tuple[LocalSets, Bools]:
    """The neighbours, and the pairs in each other's blanket: only those can share a child."""
    width = table.rows.bit_length()  # no larger blanket can be tested
    found = local_sets(_blankets, table, test, standing, progress, width)
    blankets = found.agreed
    adjacent = (blankets & (standing == FREE)) | (standing == REQUIRED)

    shares = target_shares(table)
    progress.stage("Telling neighbours from spouses", len(shares))
    thinning = Thinning(blankets, found.statistics, adjacent, 0, width)
    parts = thin(table, test, standing, thinning, shares, progress)
    removals = both_ways(joined_removals([*parts, found.removals]))
    return LocalSets(adjacent, found.statistics, found.degrees, removals), blankets


@kernel
def _blankets(search: Search, standing: Ints, targets: Ints, findings: Findings) -> None:
    """An unreliable test admits nobody here: otherwise a large blanket would take in everything."""
    candidates, pool, members = new_candidates(len(standing)), search.pool, findings.members
    order = candidates.order
    for row in range(len(targets)):
        if search.stop[0]:
            return
        target, log_start = targets[row], search.logged[0]
        dependent = count = rank_candidates(search, standing, target, candidates, findings, row)
        for k in range(dependent):
            members[row, order[k]] = True
        for other in range(len(standing)):  # spouses may be marginally independent
            if other != target and not members[row, other]:
                order[count] = other
                count += 1
            members[row, other] = False

        size, grown = as_int(0), True
        while grown:
            grown, search.logged[0] = False, log_start  # only the last sweep's refusals stand
            for k in range(count):
                other = order[k]
                if not members[row, other] and _depends(search, target, other, size, k < dependent):
                    members[row, other], pool[size], grown = True, other, True
                    size += 1
        for place in range(size - 1, -1, -1):
            member = pool[place]
            size -= 1
            pool[place] = pool[size]
            members[row, member] = _depends(search, target, member, size, True)
            pool[size] = member
            size += members[row, member]


@inner
def _depends(search: Search, target: int, other: int, size: int, logged: bool) -> bool:
    """Test the pair given the whole pool."""
    variables = search.work.variables
    variables[0], variables[1] = target, other
    for position in range(size):
        variables[2 + position] = search.pool[position]
    statistic, df = g_square(search.table, search.test, search.work, size + 2)
    dependent = is_dependent(search.test, statistic, df)
    if logged and not dependent:
        log_separation(search, size + 2, statistic, df)
    return dependent
