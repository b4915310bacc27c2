"""The PC algorithm (Spirtes et al. 2000) and PC-stable (Colombo and Maathuis 2014)."""

from typing import NamedTuple

import numpy as np

from bcsl_core.arrays import Bools, Floats, Ints
from bcsl_core.discovery.evidence import NO_VARIABLE, LocalSets, Removals
from bcsl_core.discovery.local import (
    Findings,
    joined_removals,
    local_sets,
    logged_removals,
    new_candidates,
    rank_candidates,
    target_shares,
)
from bcsl_core.discovery.separation import FREE, Search, new_search, separated
from bcsl_core.jit import as_int, kernel
from bcsl_core.parallel import thread_map
from bcsl_core.progress import Progress
from bcsl_core.stats.gsquare import GSquare
from bcsl_core.stats.table import Table


class Thinning(NamedTuple):
    pools: Bools  # row v: the variables that may separate v from another
    strength: Floats  # of each pair's marginal association
    adjacent: Bools
    smallest: int  # the size of the first sets to try
    log_width: int


def pc_sets(
    table: Table, test: GSquare, standing: Ints, progress: Progress, stable: bool
) -> LocalSets:
    """Thin the graph of marginal dependences, with ever larger conditioning sets."""
    start = local_sets(_dependent_sets, table, test, standing, progress, test.max_given)
    adjacent, parts = start.members, [start.removals]
    # Plain PC sees each removal at once, so its order matters and it runs on one thread.
    shares = target_shares(table) if stable else [slice(0, len(adjacent))]

    for depth in range(1, test.max_given + 1):
        if adjacent.sum(axis=1).max() <= depth:
            break
        progress.stage(f"Testing pairs given {depth} more", len(shares))
        pools = adjacent.copy() if stable else adjacent
        thinning = Thinning(pools, start.statistics, adjacent, depth, test.max_given)
        parts += thin(table, test._replace(max_given=depth), standing, thinning, shares, progress)
    return LocalSets(adjacent, start.statistics, start.degrees, both_ways(joined_removals(parts)))


def thin(
    table: Table,
    test: GSquare,
    standing: Ints,
    thinning: Thinning,
    shares: list[slice],
    progress: Progress,
) -> list[Removals]:
    """Unjoin in `thinning.adjacent` every pair that a subset of either one's pool separates."""
    pools, strength, adjacent, smallest, log_width = thinning

    def thin_share(share: slice) -> Removals:
        pairs = int(np.count_nonzero(pools[share])) + int(np.count_nonzero(pools[:, share]))
        search = new_search(table, test, progress.stop_flag, pairs, log_width)
        targets = np.arange(share.start, share.stop)
        _remove_separated(search, standing, targets, pools, strength, adjacent, smallest)
        return logged_removals(search)

    return thread_map(thin_share, shares, progress)


def both_ways(removals: Removals) -> Removals:
    """Each removal as seen from either end of its pair."""
    swapped = removals.variables.copy()
    swapped[:, :2] = removals.variables[:, 1::-1]
    return joined_removals([removals, Removals(swapped, removals.outcomes)])


@kernel
def _dependent_sets(search: Search, standing: Ints, targets: Ints, findings: Findings) -> None:
    candidates = new_candidates(len(standing))
    for row in range(len(targets)):
        if search.stop[0]:
            return
        for k in range(rank_candidates(search, standing, targets[row], candidates, findings, row)):
            findings.members[row, candidates.order[k]] = True


@kernel
def _remove_separated(
    search: Search,
    standing: Ints,
    targets: Ints,
    pools: Bools,
    strength: Floats,
    adjacent: Bools,
    smallest: int,
) -> None:
    """Unjoin each target from later variables that a subset of either one's pool separates.

    The variables most strongly associated with both are tried first, as they separate most often.
    """
    pool, nearness = search.pool, np.empty(len(pools), dtype=np.float32)
    for a in targets:
        for b in range(a + 1, len(pools)):
            for side in range(2):
                if not adjacent[a, b] or standing[a, b] != FREE:
                    break
                owner, size = b if side else a, as_int(0)
                for other in range(len(pools)):
                    if pools[owner, other] and other != a and other != b:
                        near, place = min(strength[a, other], strength[b, other]), size
                        while place > 0 and nearness[place - 1] < near:
                            pool[place], nearness[place] = pool[place - 1], nearness[place - 1]
                            place -= 1
                        pool[place], nearness[place] = other, near
                        size += 1
                if separated(search, owner, a + b - owner, size, NO_VARIABLE, smallest):
                    adjacent[a, b] = adjacent[b, a] = False
