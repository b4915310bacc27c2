"""Why a pair is joined or not, in plain sentences, from every result that bears on it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from bcsl_core.analysis.analysis import Analysis
from bcsl_core.discovery.evidence import TestOutcome
from bcsl_core.discovery.result import LearnResult
from bcsl_core.discovery.vote import Votes
from bcsl_core.report.learn_network import edge_text
from bcsl_core.report.odds_text import percent_text


class Finding(NamedTuple):
    """All text is plain, not escaped."""

    source: str
    answer: str  # a few words
    supports: bool | None  # whether it speaks for an edge; None if it is undecided
    reason: str = ""


def learner_findings(result: LearnResult, a: int, b: int) -> Iterator[Finding]:
    """The pair's way through the learner, step by step."""
    allowed, required = result.knowledge.constraints(result.names)
    if required[a, b] or required[b, a]:
        yield Finding(
            "Prior knowledge", "Required", True, "This edge is there because you said so."
        )
    elif not (allowed[a, b] or allowed[b, a]):
        yield Finding("Prior knowledge", "Forbidden", False, "You ruled out both directions.")
        return
    yield _neighbour_finding(result, a, b)
    if result.votes and (place := result.votes.find(a, b)) is not None:
        kept = bool(result.votes.kept[place])
        reason = vote_reason(result.votes, place, result.names)
        yield Finding("The vote", "Kept" if kept else "Dropped", kept, reason)
    elif result.local_sets.members[a, b] != result.local_sets.members[b, a]:
        kept = bool(result.skeleton[a, b])
        reason = f"This method {'keeps' if kept else 'drops'} an edge that only one variable names."
        yield Finding("The rule", "Kept" if kept else "Dropped", kept, reason)
    if result.skeleton[a, b]:
        yield _orientation_finding(result, a, b)
    if result.marks:
        yield _refinement_finding(result, a, b)


def other_findings(analysis: Analysis, a: int, b: int) -> Iterator[Finding]:
    """What the other methods, and the truth, say of the pair."""
    first, second = analysis.names[a], analysis.names[b]
    if posterior := analysis.posterior:
        forward, backward = posterior.edges[a, b], posterior.edges[b, a]
        reason = f"{first} → {second}: {percent_text(forward)}. "
        reason += f"{second} → {first}: {percent_text(backward)}."
        if not posterior.converged:
            differ = ", and its runs disagree on this pair" * bool(posterior.unsettled[a, b])
            reason += f" The sampler has not converged{differ}."
        presence = forward + backward
        yield Finding("Posterior probability", percent_text(presence), _leaning(presence), reason)
    if stability := analysis.stability:
        strength = stability.strength[a, b]
        reason = (
            f"The share of {stability.resamples:,} reruns on resampled rows that join the pair."
        )
        if strength:
            reason += f" Direction {first} → {second}: {percent_text(stability.direction[a, b])}."
        yield Finding("Stability", percent_text(strength), _leaning(strength), reason)
    if (ising := analysis.ising) and {first, second} <= set(ising.names):
        weight = ising.weights[ising.names.index(first), ising.names.index(second)]
        reason = f"The Ising network {'joins' if weight else 'does not join'} the pair."
        yield Finding("Ising weight", f"{weight:+.2f}" if weight else "0", bool(weight), reason)
    if analysis.truth:
        edge = edge_text(analysis.truth.restricted_to((first, second)), 0, 1)
        joined = edge != "no edge"
        yield Finding(
            "True or reference graph", "Edge" if joined else "No edge", joined, edge * joined
        )


def neighbour_reason(result: LearnResult, target: int, other: int) -> str:
    """Why `other` is, or is not, in the target's neighbour set on the original table."""
    names, sets = result.names, result.local_sets
    test = sets.removal(target, other)
    if test is None:
        return (
            f"{names[target]} names {names[other]}: the two are associated "
            f"({_numbers(sets.marginal(target, other))}), and no test that held other neighbours "
            f"of {names[target]} fixed explained that away."
        )
    return f"{names[target]} does not name {names[other]}: {_removal_reason(result, test)}."


def vote_reason(votes: Votes, place: int, names: Sequence[str]) -> str:
    proposer, other = (names[variable] for variable in votes.pairs[place])
    ayes = (votes.scores[place] > 0).sum(axis=1)
    aee = votes.aee[place]
    reason = (
        f"Over {votes.scores.shape[2]:,} resamples, {proposer} named {other} in {ayes[0]:,}, "
        f"and {other} named {proposer} in {ayes[1]:,}. "
    )
    if not votes.tied[place]:
        side = "above" if aee > 0 else "below"
        return f"{reason}The weighted votes add up to {aee:+.2f}, which is {side} zero."
    reason += "The weighted votes tied, so the larger weight in each resample was multiplied by "
    outcome = f"They then add up to {aee:+.2f}." if aee else "They still tie, which drops the edge."
    return f"{reason}{votes.weight_factor:g}. {outcome}"


def _together(names: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))


def _neighbour_finding(result: LearnResult, a: int, b: int) -> Finding:
    sets = result.local_sets
    there, back = sets.removal(a, b), sets.removal(b, a)
    if there is None and back is None:
        reason = (
            f"The two are associated ({_numbers(sets.marginal(a, b))}), and no test that held "
            "their other neighbours fixed explained that away."
        )
        return Finding("Neighbour sets", "Both agree", True, reason)
    reason = f"{neighbour_reason(result, a, b)} {neighbour_reason(result, b, a)}"
    if there is None or back is None:
        return Finding("Neighbour sets", "Asymmetric", None, reason)
    if set(there.given) == set(back.given):
        reason = f"Neither names the other: {_removal_reason(result, there)}."
    return Finding("Neighbour sets", "In neither", False, reason)


def _removal_reason(result: LearnResult, test: TestOutcome) -> str:
    given = _together([result.names[variable] for variable in test.given])
    if not test.reliable:
        held = f" with {given} held fixed" if given else ""
        return f"there are too few rows to test the pair{held}, which counts as independent"
    numbers = f"{_numbers(test)}, not below alpha = {result.settings.alpha:g}"
    if not given:
        return f"the two show no association ({numbers})"
    return f"with {given} held fixed, the two look independent ({numbers})"


def _orientation_finding(result: LearnResult, a: int, b: int) -> Finding:
    graph = result.oriented.graph
    if not (graph.arcs[a, b] or graph.arcs[b, a]):
        reason = "The pair was in the skeleton, but an edge did not improve the graph's score."
        return Finding("Orientation", "Left out", False, reason)
    if graph.arcs[a, b] and graph.arcs[b, a]:
        return Finding("Orientation", "No arrow", True, "The data do not settle the direction.")
    imposed = result.imposed(result.oriented)
    if imposed[a, b] or imposed[b, a]:
        arrow = edge_text(graph, a, b)
        if result.stated[a, b] or result.stated[b, a]:
            reason = f"{arrow} comes from your prior knowledge, not from the data."
            return Finding("Orientation", "Imposed arrow", True, reason)
        reason = (
            f"You did not state {arrow}. It follows from the arrows that you did state, if the "
            "graph around it is right. If it cannot be true, add a time tier."
        )
        return Finding("Orientation", "Follows from knowledge", True, reason)
    reason = f"{edge_text(graph, a, b)} in every graph that is equivalent to the one found."
    return Finding("Orientation", "Arrow", True, reason)


def _refinement_finding(result: LearnResult, a: int, b: int) -> Finding:
    assert result.marks
    before, after = (edge_text(graph, a, b) for graph in (result.oriented.graph, result.graph))
    arrows, line = result.marks.arrows, result.marks.lines[a, b]
    presence = arrows[a, b] + arrows[b, a] + line
    reason = f"{percent_text(presence)} of the well-fitting graphs that it visited join the pair"
    if presence:
        reason += (
            f": {percent_text(arrows[a, b])} pointing to {result.names[b]}, "
            f"{percent_text(arrows[b, a])} to {result.names[a]}, {percent_text(line)} with no arrow"
        )
    answer = "Removed" if after == "no edge" else "Added" if before == "no edge" else "Reoriented"
    answer = "Unchanged" if before == after else answer
    return Finding("Refinement", answer, after != "no edge", f"{reason}.")


def _numbers(test: TestOutcome) -> str:
    if not test.reliable:
        return "too few rows for a test"
    p_value = "p < 0.001" if test.p_value < 0.001 else f"p = {test.p_value:.3g}"
    return f"G² = {test.statistic:,.1f}, df = {test.df}, {p_value}"


def _leaning(share: float) -> bool | None:
    return None if 0.25 < share < 0.75 else bool(share > 0.5)
