"""The drawings, figures and sentences about a learned graph say what the result says."""

import itertools
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from bcsl_core.analysis.analysis import Analysis
from bcsl_core.data.dataset import Dataset
from bcsl_core.discovery.learn import learn
from bcsl_core.discovery.settings import METHODS, LearnSettings
from bcsl_core.discovery.vote import Votes
from bcsl_core.graph.knowledge import Knowledge
from bcsl_core.report import learn_network, learn_vote
from bcsl_core.report.learn_evidence import learner_findings, other_findings, vote_reason
from bcsl_core.report.learn_figures import steps_figure
from bcsl_core.report.network_view import view_html
from bcsl_core.simulation.samples import load_network

ALARM = load_network("alarm")
TABLE = ALARM.sample(500, 1)


@pytest.fixture(scope="module")
def result():
    return learn(TABLE, LearnSettings())


def styles(drawing):
    return Counter(edge.style.label for edge in drawing.edges)


def test_the_error_drawing_has_the_parts_of_the_shd(result):
    drawn, score = (
        styles(learn_network.learn_drawing(result, ALARM.graph)),
        result.accuracy(ALARM.graph),
    )
    assert (drawn["Extra"], drawn["Missing"]) == (score.extra, score.missing)
    assert drawn.total() - drawn["Correct"] == score.shd > 0


def test_the_skeleton_drawing_tells_kept_from_dropped(result):
    drawn, kept = styles(learn_network.skeleton_drawing(result)), result.votes.kept
    assert drawn["Kept by the vote"] == kept.sum()
    assert drawn["Dropped by the vote"] == (~kept).sum() > 0


def test_colour_is_never_the_only_difference_between_styles(result):
    for drawing in (
        learn_network.local_sets_drawing(result),
        learn_network.skeleton_drawing(result),
        learn_network.learn_drawing(result),
        learn_network.learn_drawing(result, ALARM.graph),
        learn_network.changes_drawing(result),
    ):
        assert len({(style.dashes, style.width) for style in drawing.legend}) == len(drawing.legend)


def test_an_arrow_that_only_follows_from_the_knowledge_is_told_from_a_stated_one():
    flips = np.random.default_rng(0).random((3000, 3)) < (0.5, 0.2, 0.2)
    chain = Dataset.from_codes(flips.cumsum(axis=1) % 2, "abc")
    result = learn(chain, LearnSettings("bcsl"), Knowledge(tiers=(("a",), ("b", "c"))))
    signs = {edge[:2]: edge.text for edge in learn_network.learn_drawing(result).edges}
    assert signs == {(0, 1): "*", (1, 2): "(*)"}
    assert "Follows from knowledge" in {f.answer for f in learner_findings(result, 1, 2)}


def test_a_required_arrow_is_marked_and_explained():
    a, b = TABLE.names[0], TABLE.names[-1]
    result = learn(TABLE, LearnSettings("bcsl"), Knowledge(required=((a, b),)))
    last = len(TABLE.names) - 1
    (edge,) = (edge for edge in learn_network.learn_drawing(result).edges if edge[:2] == (0, last))
    assert (edge.directed, edge.text) == (True, "*")
    assert "asterisk" in learn_network.imposed_key(result)
    assert {"Required", "Imposed arrow"} <= {f.answer for f in learner_findings(result, 0, last)}


@pytest.mark.parametrize("method", METHODS)
def test_the_last_word_on_each_pair_and_the_waterfall_agree_with_the_graph(method):
    result = learn(TABLE, LearnSettings(method))
    joined = result.graph.skeleton
    for a, b in itertools.combinations(range(len(result.names)), 2):
        *_, last = learner_findings(result, a, b)
        assert last.supports == joined[a, b], last
    (bars,) = steps_figure(result).data
    total = 0
    for text in bars.text:
        if text[0] in "+−0":
            total += int(text.replace("−", "-"))
        else:
            assert int(text) == total
    assert total == joined.sum() // 2


def test_the_truth_is_reported_in_its_own_direction():
    a, b, _ = ALARM.graph.edges()[0]
    (finding,) = other_findings(Analysis(dataset=TABLE, truth=ALARM.graph), b, a)
    assert finding.reason == f"{TABLE.names[a]} → {TABLE.names[b]}"


def test_a_tied_vote_is_shown_as_worked_by_hand(result):
    scores, weights = np.array([[[1, -1], [-1, 1]]]), np.array([[[1.0, 0.75], [0.5, 0.25]]])
    votes = Votes(np.array([[0, 1]]), scores, weights, 2.0, np.empty((0, 3), dtype=int), 0)
    tied = replace(result, votes=votes)
    table = learn_vote.arithmetic_table(tied, 0)
    assert table.proposer_adjusted_weight.tolist() == [2.0, 1.5]
    assert table.running_aee.tolist() == [1.5, 0.25]
    assert learn_vote.arithmetic_figure(tied, 0).data[-1].text == ("+1.50", "+0.25")
    assert "tied" in vote_reason(votes, 0, result.names)


def test_names_stay_text(result):
    odd = replace(result, names=tuple(f"<i>$</script>{n}" for n in range(len(result.names))))
    for figure in (
        learn_vote.verdicts_figure(learn_vote.vote_table(odd)),
        learn_vote.neighbours_figure(odd, 0),
        learn_vote.arithmetic_figure(odd, 0),
    ):
        text = str(figure.to_dict())
        assert "&lt;i&gt;" in text
        assert "<i>" not in text
    assert view_html(learn_network.skeleton_drawing(odd)).count("</script>") == 1
