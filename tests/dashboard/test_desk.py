"""The Live, Names and Publish pages, as editors use them."""

import json

from playwright.sync_api import expect

from debatewatch.desk import people
from debatewatch.desk.publication import published
from debatewatch.desk.reviews import history
from tests.dashboard.support import box, button, centre, go_to, pick, shows
from tests.desk.support import review

SAID = [
    ("ROE", "You are a fool.", 0.9),
    ("DOE", "A quiet remark.", 0.01),
    ("ROE", "Frankly, he is a crook.", 0.8),
    ("DOE", "So be it.", 0.01),
    ("DOE", "She is a cheat.", 0.7),
]
QUOTE = ".flag blockquote"


def decisions(served, debate):
    return [(x.seq, x.decision, x.editor) for x in history(served.database, debate)]


def test_editors_get_different_flags_and_a_late_click_undoes_no_colleague(served, editor):
    served.store("late", SAID)
    ana = editor(served.address("late"), "Ana")
    shows(ana, QUOTE, "fool")
    ben = editor(served.address("late"), "Ben")
    shows(ben, QUOTE, "crook")
    shows(ben, ".queued.taken", "Ana")
    assert "Ben" not in ben.url

    for seq, first, state in ((0, "Confirm", "confirmed"), (4, "Dismiss", "dismissed")):
        pick(ana, seq)
        pick(ben, seq)
        shows(ben, ".notice", "Also open for Ana")
        place = centre(button(ben, "Confirm"))
        box(ben, "Note").fill("Half a thought")
        button(ana, first).click()
        shows(ben, ".notice", f"Ana has just {state} this")
        ben.mouse.click(*place)
        shows(ben, ".toast", f"Not done. Ana has just {state} this")
        button(ben, "Look again").click()
        shows(ben, ".flag .tag", state)
        expect(box(ben, "Note")).to_have_value("Half a thought")
    assert decisions(served, "late") == [(0, "confirmed", "Ana"), (4, "dismissed", "Ana")]
    button(ben, "Confirm").click()
    shows(ben, ".toast", "Confirmed")
    assert history(served.database, "late")[-1].note == "Half a thought"


def test_a_double_click_decides_one_flag_and_keys_decide_and_undo(served, editor):
    served.store("twice", [("ROE", "You are a fool. " * 300, 0.9), *SAID[1:]])
    page = editor(served.address("twice"))
    place = centre(button(page, "Confirm"))
    page.locator(".reading").evaluate("part => part.scrollTop = 500")
    # With the page's clock stopped, a slow host cannot stretch the time between the clicks.
    page.clock.install(time=0)
    page.clock.pause_at(1000)
    page.mouse.click(*place)
    shows(page, QUOTE, "crook")
    page.clock.run_for(300)
    page.mouse.click(*place)
    page.keyboard.press("c")
    page.clock.resume()
    expect(page.locator(QUOTE)).to_be_in_viewport(ratio=1)
    expect(button(page, "Undo")).to_be_enabled()
    assert decisions(served, "twice") == [(0, "confirmed", "")]

    page.keyboard.press("u")
    shows(page, QUOTE, "fool")
    assert published(served.database, "twice")["flags"] == []
    page.keyboard.press("n")
    shows(page, QUOTE, "cheat")
    expect(button(page, "Dismiss")).to_be_enabled()
    page.keyboard.press("d")
    shows(page, ".toast", "Dismissed. DOE: “She is a cheat.”")
    expect(button(page, "Confirm")).to_be_enabled()
    page.keyboard.type("a dodge, I could say")
    box(page, "Said by").select_option("Someone else…")
    box(page, "Their name").fill("Poe")
    page.keyboard.press("Enter")
    button(page, "Save").click()
    shows(page, ".toast", "Saved. Poe")
    assert [each[1] for each in decisions(served, "twice")[1:]] == ["open", "dismissed", "open"]


def test_a_draft_is_kept_and_boxes_left_alone_correct_nothing(served, editor):
    served.store("drafts", SAID)
    page = editor(served.address("drafts"))
    box(page, "Type").select_option("straw man")
    box(page, "Note").click()
    page.keyboard.type("half a ")
    review(served.database, 2, "confirm", debate="drafts")
    expect(page.locator("mark.confirmed")).to_be_visible()
    page.keyboard.type("thought")
    pick(page, 4)
    shows(page, ".queued.drafted", "fool")
    go_to(page, "Publish")
    shows(page, ".published", "crook")
    page.go_back()
    shows(page, QUOTE, "cheat")

    more = ("DOE", "Four more years!", 0.95, {"type": "slogan"})
    served.store("drafts", [*SAID, more], afresh=False)
    shows(page, ".notice", "has grown")
    people.correct(served.database, "drafts", "DOE", name="John Doe", editor="Ana")
    shows(page, ".notice", "Ana has just corrected this speaker")
    button(page, "Look again").click()
    shows(page, QUOTE, "Four more years")
    button(page, "Confirm").click()
    shows(page, QUOTE, "fool")
    stored = history(served.database, "drafts")[-1]
    assert (stored.type, stored.speaker, len(stored.quote)) == ("slogan", None, 2)
    expect(box(page, "Note")).to_have_value("half a thought")
    expect(box(page, "Type")).to_have_value("straw_man")


def test_a_rename_says_whom_it_renames_and_leaves_a_corrected_quote_alone(served, editor):
    served.store("names", SAID)
    page = editor(served.address("names"), "Ana")
    box(page, "Said by").select_option("DOE")
    button(page, "Confirm").click()
    shows(page, ".toast", "DOE: “You are a fool.”")
    go_to(page, "Names")
    shows(page, ".person:has-text('DOE')", "4 sentences")
    box(page.get_by_role("form", name="DOE"), "Name").fill("John Doe")
    button(page, "Correct all that DOE said").click()
    shows(page, ".history", "DOE → John Doe, throughout · Ana")
    box(page.get_by_role("form", name="ROE"), "Name").fill("john doe")
    button(page, "Correct all that ROE said").click()
    shows(page, ".toast", "5 sentences are now by John Doe")
    button(page, "Restore ROE").click()
    shows(page, ".toast", "1 sentence is now by ROE")
    box(page.get_by_role("form", name="ROE"), "Role").select_option("moderator")
    button(page, "Correct all that ROE said").click()
    shows(page, ".toast", "ROE, moderator")
    go_to(page, "Live")
    expect(page.locator(".feed .speaker")).to_have_text(["John Doe", "ROE moderator", "John Doe"])
    expect(page.locator(".queued")).to_have_count(1)
    pick(page, 4)
    shows(page, ".history", "DOE → John Doe")


def test_the_overlay_shows_only_what_an_editor_put_on_air(served, editor):
    served.store("air", SAID)
    review(served.database, 0, "confirm", debate="air")
    page = editor(served.address("air"))
    overlay = editor(f"{served.url}overlay?debate=air")
    page.get_by_text("Trim the quote").click()
    box(page, "Words to publish").fill("he is a cook.")
    button(page, "Confirm").click()
    shows(page, ".toast", "whole words")
    box(page, "Words to publish").fill("he is a crook.")
    button(page, "Confirm").click()
    shows(overlay, "article", "“…he is a crook.”")
    pick(page, 0)
    box(page, "Note").fill("For the morning.")
    button(page, "Save").click()
    shows(page, ".history", "For the morning.")
    go_to(page, "Publish")
    shows(page, ".air", "crook")

    page.mouse.move(0, 0)
    review(served.database, 2, "retract", debate="air")
    expect(page.locator(".published")).to_have_count(1)
    expect(overlay.locator("article")).to_have_count(0)
    button(page, "Put on air").click()
    shows(overlay, "article", "fool")
    button(page, "Clear the overlay").click()
    expect(overlay.locator("article")).to_have_count(0)
    assert len(published(served.database, "air")["flags"]) == 1


def test_nothing_moves_under_an_editor_who_is_reading_or_pointing(served, editor):
    said = [(f"S{n % 3}", f"Remark {n}.", 0.3 * (n % 100 == 99)) for n in range(200)]
    served.store("still", said)
    page = editor(served.address("still"))

    def hear(text, priority):
        said.append((f"S{len(said) % 3}", text, priority))
        served.store("still", said, afresh=False)
        return page.locator(f"#s{len(said) - 1}")

    expect(hear("Followed.", 0)).to_be_in_viewport()
    page.locator("#s3").click()
    shows(page, ".flag", "Not flagged")
    before = page.locator("#s3").bounding_box()
    page.locator(".queued").first.hover()
    expect(hear("You are a fool.", 0.9)).to_be_attached()
    shows(page, ".held", "1 new")
    review(served.database, 99, "dismiss", debate="still")
    shows(page, ".queued[inert]", "Remark 99.")
    expect(page.locator(".queued .clipped")).to_have_text(["Remark 99.", "Remark 199."])
    assert page.locator("#s3").bounding_box() == before
    page.get_by_label("Pause").check()
    expect(hear("And a crook.", 0.8)).to_be_attached()
    expect(page.locator(".queued:has-text('crook')")).to_have_count(0)
    page.get_by_label("Pause").uncheck()
    expect(page.locator(".queued .clipped")).to_have_text([x[1] for x in (*said[-2:], said[199])])

    button(page, "Confirm").click()
    shows(page, "mark.confirmed", "Remark 3.")
    button(page, "↓ Latest").click()
    expect(hear("Followed again.", 0)).to_be_in_viewport()


def test_claims_and_each_kind_of_evidence_are_told_apart(served, editor):
    def found(kind, text, **more):
        fields = {"id": kind, "title": kind, "source": "s", "collection": "c", "date": "2019"}
        fields |= {"url": "https://example.org/a", "score": 0.8, "hindsight": False}
        return fields | {"kind": kind, "text": text} | more

    check = found("fact_check", "Tax doubled", claimant="Roe", rating="False", publisher="Gazette")
    evidence = {"evidence": [check, found("speech", "As I told you")], "evidence_status": "ok"}
    weak = check | {"score": 0.2, "rating": "Absurd"}
    dodge = {"type": "evasion", "question": {"seq": 0, "speaker": "HOST", "text": "Will you?"}}
    said = [
        ("HOST", "Will you?", 0, {"name": "Pat Host", "role": "moderator", "checkable": 0.9}),
        ("ROE", "Rents rose.", 0, {"checkable": 0.9, "evidence_status": "none"}),
        ("ROE", "You fool.", 0.35),
        ("ROE", "Taxes doubled.", 0.3, {"checkable": 0.6} | evidence),
        ("ROE", "Wages fell.", 0, {"checkable": 0.7, "evidence_status": "unavailable"}),
        ("ROE", "Let us talk of boats.", 0.6, dodge),
        ("ROE", "Fees tripled.", 0, {"checkable": 0.55} | evidence | {"evidence": [weak]}),
    ]
    served.store("claims", said)
    page = editor(served.address("claims"))
    expect(page.locator(".question")).to_have_text("Pat Host askedWill you?")
    shows(page, ".grounds", "Not searched")
    shows(page, ".grounds", "kb collect --for 2020-01-01")
    assert box(page, "Type").locator("option").count() == 11
    reading = {"model": "m-1", "score": 0.2, "type": None, "template": None, "slots": {}}
    reading |= {
        "text": "It answers.",
        "passages": [],
        "rejected": [],
        "tokens_in": 1,
        "tokens_out": 1,
    }
    sql = "INSERT INTO second_readings SELECT id, 0.2, ? FROM results WHERE text LIKE '%boats.'"
    served.database.query(sql, json.dumps(reading))
    shows(page, ".second", "It answers. Written by the language model m-1")
    shows(page, ".queued", "40% evasion")
    button(page, "Claims 4").click()
    expect(page.locator(".queued .clipped")).to_have_text([said[seq][1] for seq in (3, 1, 4, 6)])
    page.get_by_text("earlier check: False").click()
    shows(page, ".check", "Roe: “Tax doubled” Gazette rated it: False")
    expect(page.get_by_text("read the fact check")).to_have_attribute("href", check["url"])
    shows(page, "h4:text('Said before') ~ details", "As I told you")
    for status in ("Nothing found", "Unavailable"):
        button(page, "Next").click()
        shows(page, ".grounds", status)
    button(page, "Next").click()
    shows(page, ".check", "a weak match")
    expect(page.get_by_text("Absurd")).to_be_hidden()
