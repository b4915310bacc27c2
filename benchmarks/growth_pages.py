"""Every page and tab of the dashboard on one table, in a real browser, each on its first visit."""

from pathlib import Path

import psutil
from playwright.sync_api import expect

from benchmarks.growth_library import Costs
from tests.browser.dashboard import Tab, chromium, serve

RESULT_PAGES = (
    *("Home", "Learn", "Asymmetric edges", "Graph", "Posterior", "Odds ratios", "Ising"),
    *("Compare", "Report"),
)


def page_costs(folder: Path, warm_up: Path) -> Costs:
    """Each folder holds data.csv, and the analysis.bcsl whose results the pages show."""
    with serve() as (address, process), chromium() as browser:
        tab, server = Tab(browser, address), psutil.Process(process.pid)
        _tour(tab, server, warm_up)  # loads the modules, the kernels and the browser's scripts
        return _tour(tab, server, folder)


def _tour(tab: Tab, server: psutil.Process, folder: Path) -> Costs:
    costs: Costs = {}

    def note(action: str, _: Tab) -> None:
        costs[action] = tab.last_wait(), server.memory_info().rss / 1e6
        assert not tab.errors(), (action, tab.errors())

    def open_tabs(page: str) -> None:
        for label in tab.main.get_by_role("tab", selected=False).all_inner_texts():
            tab.main.get_by_role("tab", name=label, exact=True).click()
            note(f"{page}: {label}", tab.settle())
            expect(tab.main.get_by_role("tabpanel", name=label, exact=True)).not_to_be_empty()

    note("Upload the table", tab.visit("Data").upload(folder / "data.csv"))
    open_tabs("Data")
    note("Press Learn the graph", tab.go_to("Learn").click("Learn the graph"))
    note("Upload the analysis", tab.go_to("Data").upload(folder / "analysis.bcsl"))
    for page in RESULT_PAGES:
        note(page, tab.go_to(page))
        open_tabs(page)
    note("Side by side", tab.go_to("Side by side").click("Keep a copy"))
    open_tabs("Side by side")
    return costs
