"""The Lab as a lecturer and a class use it."""

from playwright.sync_api import expect

from bcsl_core.analysis.lessons.catalogue import LESSONS
from bcsl_core.simulation.samples import FOLDER


def test_a_link_carries_the_lesson_its_setting_and_its_seed(tab):
    tab.visit("Lab?lesson=hidden&setting=nonsense")
    expect(tab.main).to_contain_text("does not exist")
    tab.select("Lesson", "3 · Asymmetric edges and the vote").click("250")
    tab.main.get_by_role("spinbutton", name="Seed").fill("7")
    tab.page.keyboard.press("Enter")
    tab.settle().click("Link for a class")
    link = tab.page.locator("pre code").inner_text()
    assert link == f"{tab.address}/Lab?lesson=vote&setting=250&seed=7"

    tab.context.clear_cookies()  # now a student
    tab.visit(link.removeprefix(f"{tab.address}/"))
    expect(tab.main).to_contain_text(LESSONS["vote"].run("250", 7).finding)


def test_every_lesson_draws(tab):
    tab.visit("Lab")
    for number, lesson in enumerate(LESSONS.values(), 1):
        tab.select("Lesson", f"{number} · {lesson.title}")
        expect(tab.main).to_contain_text(lesson.takeaway)
        assert not tab.errors()


def test_an_uploaded_network_is_scored_and_the_result_survives_a_reload(tab, tmp_path):
    (tmp_path / "broken.bif").write_text("variable a {")
    tab.visit("Lab").click("Simulate").select("True network", "Your own: upload")
    tab.upload(tmp_path / "broken.bif")
    assert "cannot be read as a BIF network" in tab.errors()[0]
    tab.upload(FOLDER / "networks" / "asia.bif").click("Run the methods")
    expect(tab.main).to_contain_text("of the 8 true edges")

    tab.page.reload()
    expect(tab.main).to_contain_text("of the 8 true edges")
    expect(tab.main).not_to_contain_text("Out of date")
    tab.select("True network", "Your own: edit")
    expect(tab.main).to_contain_text("Out of date")
    tab.click("Accuracy by resamples (N)").click("Try seven values of N")
    expect(tab.main).to_contain_text("Resamples in the vote")
    tab.click("Study this table")
    expect(tab.page.locator(".st-key-current_table")).to_contain_text("1,000 rows · 6 variables")
    assert not tab.errors()
