from playwright.sync_api import expect

from debatewatch.streams.store.debates import set_state
from tests.dashboard.support import go_to, shows
from tests.desk.support import review

TURNS = [
    ("HOST", "Why is that so?", 0.1, {"role": "moderator"}),
    ("<b>ROE</b>", "He is a fool.", 0.5),
    ("DOE", "I have a plan.", 0.1),
    ("<b>ROE</b>", "It is a plan.", 0.1),
    ("DOE", "She is a liar.", 0.7),
]


def test_rates_on_the_speakers_page_and_across_debates(served, editor):
    served.store("d", TURNS, date="1999-01-01")
    served.store("again", TURNS[:4], date="1999-01-01")
    served.store("cut short", TURNS, date="2005-01-01")
    set_state(served.database, "cut short", "stopped")
    review(served.database, 1, "confirm")

    page = editor(served.address("d", "Speakers"))
    roe, doe = (page.locator(".rates").first.locator("tr").nth(row) for row in (1, 2))
    expect(roe.locator("th")).to_contain_text("<b>ROE</b>")
    expect(roe.locator("b")).to_have_text(["75.0", "125.0", "125.0"])
    expect(doe.locator("td").last).to_have_text("not reviewed")
    page.locator(".pin.confirmed").click()
    shows(page, "#s1.current", "He is a fool.")

    go_to(page, "Archive", "Compare")
    expect(page.locator(".rates tr").last.locator("th")).to_contain_text("1990s")
    expect(page.get_by_text("1 of the 3 stored debates count")).to_be_visible()
    go_to(page, "By candidate")
    expect(page.locator(".rates tr")).to_have_count(3)
