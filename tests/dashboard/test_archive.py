"""Reading, searching, adding and keeping debates, as researchers do."""

import csv
import io

from playwright.sync_api import expect

from debatewatch.core.sweep_reports import SweepReport, Table, report_folder
from debatewatch.desk.publication import published
from debatewatch.desk.sample import sample
from debatewatch.streams.store.debates import debate_ids, set_state
from tests.dashboard.support import box, button, download, go_to, shows

SAID = [(f"S{n % 2}", f"We don’t want war number {n} in this town.", 0.0) for n in range(200)]


def test_a_search_hit_and_a_relation_open_their_sentences_and_back_returns(served, editor):
    attack = {"source": 150, "target": 7, "label": "attack", "probability": 0.9}
    said = [
        *SAID[:150],
        ("S0", "Toward peace, you fool.", 0.9, {"relations": [attack]}),
        *SAID[151:],
    ]
    served.store("long", said)
    page = editor(served.address("long", "Archive", section="Search"))
    box(page, "Words to find").fill("don't war")
    page.keyboard.press("Enter")
    shows(page, ".found", "199 sentences in 1 debate")
    expect(page.locator(".hit").first.locator("mark")).to_have_text(["don’t", "war"])
    go_to(page, "Next")
    page.get_by_text("number 77 in").click()
    expect(page.locator("#s77.current")).to_be_in_viewport()
    button(page, "Next").click()
    page.locator(".relation.attack").click()
    expect(page.locator("#s7.current")).to_be_in_viewport()
    assert page.url == served.address("long", "Transcript", at=7)
    for _ in range(2):
        page.go_back()
    shows(page, ".flag blockquote", "number 77")
    page.go_back()
    shows(page, ".paging", "Page 2 of 5")

    page.set_viewport_size({"width": 390, "height": 800})
    for name, part in (("Stored", ".stored"), ("Compare", ".dw table"), ("Live", ".verdict")):
        go_to(page, name)
        expect(page.locator(part).first).to_be_visible()
        assert page.locator(".stMain").evaluate("main => main.scrollWidth") <= 390


def test_a_stored_debate_is_left_out_or_deleted_and_a_copy_counts_once(served, editor):
    said = [("ROE", "The harbour has been silting up for years.", 0)]
    for debate in ("first", "second", "partial"):
        served.store(debate, said, date="1999-01-01")
    set_state(served.database, "partial", "stopped")
    page = editor(served.address("first", "Archive"))
    first, second, partial = (
        page.locator(f".stored:has([value={name}])") for name in ("first", "second", "partial")
    )
    expect(partial).to_contain_text("Stopped early, so not compared")
    expect(second).to_contain_text("counted as first")
    button(first, "Leave out").click()
    expect(second).not_to_contain_text("counted as")
    partial.get_by_text("Delete…").click()
    button(partial, "Delete for good").click()
    expect(partial).to_have_count(0)
    assert "partial" not in debate_ids(served.database)


def test_a_random_sample_is_answered_blind_and_publishes_nothing(served, editor):
    served.store(
        "sampled", [("ROE", f"You are fool {n}.", 0.9) for n in range(30)], date="1998-01-01"
    )
    page = editor(served.address("sampled", "Sample"))
    box(page, "Sentences to draw").fill("20")
    button(page, "Draw a sample").click()
    shows(page, ".sample", "0 of 20 answered")
    assert "%" not in page.locator(".sample").inner_text()
    first = page.locator(".asked mark").inner_text()
    button(page, "straw man").dblclick()
    shows(page, ".card", first)
    button(page, "No fallacy").click()
    shows(page, ".sample", "2 of 20 answered")
    box(page.locator(".card", has_text=first), "Answer").select_option("slogan")
    button(page.locator(".card", has_text=first), "Change").click()
    shows(page, ".toast", "slogan")
    drawn = sample(served.database, "sampled")
    assert [each.type for each in drawn if each.answered] == ["slogan", None]
    assert first == f"You are fool {drawn[0].seq}."
    assert published(served.database, "sampled")["flags"] == []


def test_a_table_is_read_by_the_columns_date_and_names_chosen_on_screen(served, editor):
    page = editor(served.address("town hall"))
    shows(page, ".message", "Waiting for the debate “town hall”")
    go_to(page, "Add one")
    rows = ["Who;Remark;Gloss", *(f"Roe;The ferry was late on day {n}.;x" for n in range(60))]
    table = "\r\n".join([*rows, "Doe;That is the last of it.;y"]).encode()
    upload = {"name": "town hall.csv", "mimeType": "text/csv", "buffer": table}
    page.locator("input[type=file]").set_input_files(upload)

    def choose(label, option):
        page.get_by_role("combobox", name=label).click()
        page.get_by_role("option", name=option, exact=True).click()

    def enter(label, text):
        box(page, label).fill(text)
        page.keyboard.press("Enter")

    shows(page, ".message", "Cannot read")
    assert "--" not in page.locator(".message").first.inner_text()
    choose("Text", "Remark")
    choose("Speaker", "Who")
    shows(page, ".preview", "That is the last of it.")
    enter("Date", "3/4/2020")
    expect(page.get_by_text("ambiguous")).to_be_visible()
    enter("Date", "4 March 2020")
    enter("Name 2", "John Poe")
    shows(page, ".preview", "John Poe")
    choose("Role 2", "moderator")
    shows(page, ".preview", "John Poe moderator")
    button(page, "Analyse").click()
    go_to(page, "Watch")
    shows(page, ".feed", "John Poe moderator")
    shows(page, ".health", "Finished")
    go_to(page, "Publish")
    assert len(list(csv.DictReader(io.StringIO(download(page, "CSV"))))) == 61


def test_a_sweeps_tables_are_shown_as_text_and_its_files_download(served, editor):
    folder, model = report_folder(served.database.home, "trial-run"), "<b>**bold**</b>"
    folder.mkdir(parents=True)
    table = Table(title="Detection", rows=[{"model": model, "F1": "71.5 ± 0.4"}])
    SweepReport(summary="Three trials.", tables=[table], best_encoder=None).save(folder)
    (folder / "trials.csv").write_text("trial\n1\n")
    page = editor(served.address("", "Sweeps"))
    expect(page.get_by_role("cell", name=model, exact=True)).to_be_visible()
    expect(page.get_by_role("cell", name="71.5 ± 0.4")).to_be_visible()
    assert download(page, "trials.csv") == "trial\n1\n"
