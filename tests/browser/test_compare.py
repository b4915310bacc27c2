"""The Ising and Compare pages, as a user meets them."""

import numpy as np
import pandas as pd
import pytest

expect = pytest.importorskip("playwright.sync_api").expect


@pytest.fixture
def opened(tab, tmp_path):
    """Rain and a sprinkler both wet the grass; a graded season drives two unrelated things."""
    random = np.random.default_rng(1)

    def toss(log_odds):
        return (random.logistic(size=4000) < log_odds).astype(int)

    rain, sprinkler, season = toss(0), toss(0), random.integers(0, 5, 4000)
    columns = {"Rain": rain, "Sprinkler": sprinkler, "Wet": toss(2 * rain + 2 * sprinkler - 2)}
    columns |= {"Season": season, "Bees": toss(season - 2), "Hats": toss(season - 2)}
    pd.DataFrame(columns).to_csv(tmp_path / "garden.csv", index=False)
    return tab.visit().go_to("Data").upload(tmp_path / "garden.csv")


def test_a_long_bootstrap_can_be_finished_early(opened):
    tab = opened.go_to("Ising")
    expect(tab.main).to_contain_text("does not use prior knowledge")
    expect(tab.main).to_contain_text("1 variable will be split in two")
    tab.fill("Resamples", "100000")
    expect(tab.main).to_contain_text("This will take roughly")
    tab.main.get_by_role("button", name="Fit the Ising network").click()
    tab.page.get_by_text("Resampling the Ising network").wait_for(timeout=180_000)
    tab.click("Finish now")
    expect(tab.main).to_contain_text("of 100,000 Ising resamples")
    expect(tab.main).not_to_contain_text("Out of date")
    for view in ("Intervals", "Centrality", "Stability", "Difference tests"):
        assert not tab.click(view).errors()


def test_one_button_compares_and_one_selection_runs_through_the_views(opened):
    tab = opened.go_to("Compare").click("Run what is missing")
    expect(tab.main).to_contain_text("different codings")
    selected = tab.main.get_by_role("combobox", name="Selected pair")

    # The two disagreements are the traces with a letter.
    for letter, reason in (("E", "Explained away by 'Season'"), ("S", "share the child 'Wet'")):
        trace = tab.main.locator(".scatterlayer .trace").filter(has_text=letter).first
        trace.locator(".point").scroll_into_view_if_needed()
        trace.locator(".point").click(force=True, delay=100)
        expect(tab.settle().main).to_contain_text(reason)
    expect(tab.click("Effects").main).to_contain_text("share the child 'Wet'")

    tab.click("Networks").click_graph("Season", "Bees", which=1)
    expect(selected).to_have_value("Season – Bees")
    for view in ("Disagreements", "Ranking", "All pairs", "Accuracy", "Edges"):
        assert not tab.click(view).errors()
    expect(selected).to_have_value("Season – Bees")

    tab.click("Put all methods on the Ising network's two-level coding")
    expect(tab.main).to_contain_text("Out of date")
    expect(tab.click("Run what is missing").main).not_to_contain_text("different codings")
    tab.click("Put all methods on the Ising network's two-level coding")
    expect(tab.main).to_contain_text("different codings")
    expect(tab.main).not_to_contain_text("Out of date")


def test_stability_keeps_the_comparison_and_controls_only_is_one_click(tab):
    tab.visit().click("Run the full example").go_to("Learn")
    expect(tab.main.locator(".network canvas")).to_have_count(1)
    tab.click("Edge stability")
    expect(tab.main).to_contain_text("This will take roughly")
    tab.fill("Reruns", "20").click("Measure stability").go_to("Compare")
    expect(tab.main).to_contain_text("Averaging and Ising")
    tab.go_to("Graph").click("Know what came first? Set time tiers")
    expect(tab.main).to_contain_text("Tier 1, the earliest")
    tab.go_to("Odds ratios").click("Keep controls only (Depression = no)")
    expect(tab.main).to_contain_text("Where Depression is")
