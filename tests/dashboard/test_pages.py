import csv
import io
import re
import signal

import psutil
import pytest
from playwright.sync_api import expect
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from debatewatch.core.ports import free_port
from debatewatch.core.sweep_reports import SweepReport, Table, report_folder
from debatewatch.desk.flags import flags
from debatewatch.desk.publication import published
from debatewatch.streams.store.database import Database
from tests.support import store_debate, wait_until

expect.set_options(timeout=60_000)


@pytest.fixture
def page(browser):
    with browser.new_context(viewport={"width": 1500, "height": 950}) as context:
        yield context.new_page()


def serve(cli, *arguments):
    port = free_port()
    process = cli.start(*arguments, "--port", port)
    wait_until(lambda: "Dashboard:" in process.log.read_text())
    return process, f"http://127.0.0.1:{port}"


def go_to(page, name, section=None):
    for label in filter(None, (name, section)):
        page.get_by_role("radio", name=label, exact=True).click()


def press(page, label):
    page.get_by_role("button", name=label, exact=True).click()


def download(page, label):
    with page.expect_download() as started:
        page.get_by_text(label, exact=True).click()
    return started.value.path().read_text("utf-8-sig")


def test_an_editor_follows_a_replay_reviews_a_flag_and_finds_it_after_a_restart(cli, page):
    demo, url = serve(cli, "demo", "--speed", "40")
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(url + "/?editor=desk-1")
    expect(page.locator(".feed")).to_contain_text("Good evening")
    expect(page.locator(".health")).to_contain_text("Finished")
    expect(page.locator(".feed")).to_contain_text("good night")
    page.locator(".st-key-open-13 button").click()
    expect(page.locator(".flag blockquote")).to_contain_text("Every serious economist")
    expect(page.locator(".flag .why")).to_contain_text("Ask: ")
    expect(page.locator(".grounds")).to_contain_text("State of the Union")

    colleague, overlay = page.context.new_page(), page.context.new_page()
    colleague.goto(url)
    overlay.goto(f"{url}/overlay?debate=fictional-demo")
    expect(colleague.locator(".feed")).to_contain_text("good night")
    page.get_by_label("Note", exact=True).fill("Names nobody.")
    press(page, "Confirm")
    expect(colleague.locator(".feed mark.confirmed").first).to_contain_text("Every serious")
    expect(overlay.locator("article")).to_contain_text("Every serious economist")
    assert all(each.startswith((url, "data:", "blob:")) for each in requested)

    family = [psutil.Process(demo.pid), *psutil.Process(demo.pid).children(recursive=True)]
    sockets = [each for process in family for each in process.net_connections()]
    assert {each.laddr.ip for each in sockets} == {"127.0.0.1"}
    demo.send_signal(signal.SIGINT)
    assert demo.wait(30) == 0
    assert not psutil.wait_procs(family, timeout=10)[1]
    assert "Traceback" not in demo.log.read_text()
    colleague.close()
    overlay.close()

    _, url = serve(cli, "dashboard")
    page.goto(url)
    go_to(page, "Confirmed")
    page.locator(".st-key-open-13 button").click()
    expect(page.locator(".history")).to_contain_text("desk-1")
    expect(page.locator(".history")).to_contain_text("Names nobody.")
    press(page, "Retract")
    expect(page.locator(".history")).to_have_count(2)
    assert page.request.get(f"{url}/feed.json?debate=fictional-demo").json()["flags"] == []
    foreign = page.request.get(f"{url}/feed.json?debate=x", headers={"Host": "debatewatch.test"})
    assert foreign.status == 403
    go_to(page, "Speakers")
    expect(page.locator(".timeline")).to_contain_text("ASHGROVE")

    go_to(page, "Tools")
    page.get_by_label("An argument").fill("Either we cut the tax or we lose the factory.")
    press(page, "Explain")
    expect(page.locator(".why")).to_contain_text("third way")
    go_to(page, "Evidence")
    page.get_by_label("A claim or a topic").fill("the federal deficit")
    page.get_by_label("Dated before").fill("1 June 1985")
    press(page, "Search")
    expect(page.locator(".dw details")).to_have_count(5)


def test_a_file_is_uploaded_previewed_replayed_and_downloaded(cli, page):
    cli.env["DEBATEWATCH_EVIDENCE"] = "off"
    _, url = serve(cli, "dashboard")
    page.goto(url)
    expect(page.get_by_text("Waiting for a debate")).to_be_visible()
    go_to(page, "Archive")
    turns = b"Speaker;Text\r\nRoe;You are a liar and a disgrace.\r\nDoe;The ferry is late.\r\n"
    upload = {"name": "town hall.csv", "mimeType": "text/csv", "buffer": turns}
    page.locator("input[type=file]").set_input_files(upload)
    expect(page.locator(".preview")).to_contain_text("The ferry is late.")
    page.get_by_label("Date", exact=True).fill("3/4/2020")
    page.keyboard.press("Enter")
    expect(page.get_by_text("ambiguous")).to_be_visible()
    page.get_by_label("Date", exact=True).fill("4 March 2020")
    page.keyboard.press("Enter")
    press(page, "Replay")
    expect(page.get_by_text("Finished town hall: 2 sentences")).to_be_visible()
    press(page, "Watch")
    expect(page.locator(".flag blockquote")).to_contain_text("liar")
    go_to(page, "Publish")
    assert [row["speaker"] for row in csv.DictReader(io.StringIO(download(page, "CSV")))] == [
        "ROE",
        "DOE",
    ]
    go_to(page, "Archive", "Compare")
    expect(page.locator(".dw table")).to_contain_text("2020s")


def test_the_pause_loses_no_flag_and_a_missed_sentence_can_be_flagged(cli, page):
    said = [("ROE", "You are a fool.", 0.3), ("DOE", "A quiet remark.", 0.01)]
    store_debate(database := Database(cli.home), "d", said)
    page.goto(serve(cli, "dashboard")[1])
    page.get_by_text("Pause", exact=True).click()
    expect(page.get_by_text("0 waiting behind the pause")).to_be_visible()
    page.get_by_label("Note", exact=True).click()
    page.keyboard.type("half a ")
    store_debate(database, "d", [*said, ("ROE", "And a crook.", 0.9)], afresh=False)
    expect(page.get_by_text("1 waiting behind the pause")).to_be_visible()
    expect(page.locator(".queued")).to_have_count(1)
    page.keyboard.type("thought")
    expect(page.get_by_label("Note", exact=True)).to_have_value("half a thought")
    page.get_by_text("Pause", exact=True).click()
    expect(page.locator(".queued").first).to_contain_text("And a crook.")

    page.get_by_text("Flag a sentence that the model missed").click()
    page.get_by_role("combobox", name="Sentence").click()
    page.get_by_role("option", name="A quiet remark").click()
    expect(page.locator(".flag blockquote")).to_contain_text("A quiet remark.")
    page.get_by_label("Speaker", exact=True).fill("Poe")
    page.get_by_text("Rename them throughout").click()
    press(page, "Confirm")
    expect(page.locator(".feed")).to_contain_text("Poe")
    assert [(each["seq"], each["speaker"]) for each in published(database, "d")["flags"]] == [
        (1, "Poe")
    ]


def test_the_page_stays_when_a_poll_overtakes_its_drawing(cli, page):
    """Streamlit then leaves the polling part out of that drawing, as this does each time."""
    polls = []

    def relay(browser_end):
        def forward(frame):
            message = ForwardMsg.FromString(frame)
            if message.HasField("new_session"):
                polls.append(bool(message.metadata.run.fragment_ids))
            if not (message.delta.fragment_id and polls.count(False) > 1 and not polls[-1]):
                browser_end.send(frame)

        browser_end.connect_to_server().on_message(forward)

    said = [("ROE", "You are a fool.", 0.3), ("DOE", "A quiet remark.", 0.01)]
    store_debate(database := Database(cli.home), "d", said[:1])
    page.route_web_socket("**/stream", relay)
    page.goto(serve(cli, "dashboard")[1])
    expect(page.locator(".feed")).to_contain_text("fool")
    store_debate(database, "d", said, afresh=False)
    expect(page.locator(".health")).to_contain_text("2 sentences")
    expect(page.locator(".feed")).to_contain_text("A quiet remark.")


def test_markup_stays_text_everywhere_and_a_token_guards_the_pages(cli, page):
    text = "=SUM(A1) <img src=x onerror=alert(1)> **total** $x^2$ :red[r] [a](javascript:b)"
    passage = dict.fromkeys(("id", "title", "text", "source", "collection"), text)
    passage |= {"url": "javascript:b", "date": "1999", "score": 0.9, "hindsight": False}
    explanation = {"type": "ad_hominem", "template": None, "slots": {"words": text[9:30]}}
    more = {"evidence": [passage], "explanation": explanation | {"text": text}}
    store_debate(Database(cli.home), text, [(text, text, 0.5, more)] + [(text, "So.", 0)] * 20)
    cli.env["DEBATEWATCH_TOKEN"] = "a-long-enough-secret"
    server, url = serve(cli, "dashboard")

    def shows_as_text(selector, on=page):
        expect(on.locator(selector).first).to_contain_text(text)
        expect(on.locator("img[src=x], a[href^=javascript], .katex")).to_have_count(0)

    page.goto(url)
    page.get_by_label("Token", exact=True).fill("wrong")
    press(page, "Sign in")
    expect(page.get_by_text("That is not the token.")).to_be_visible()
    expect(page.locator(".feed")).to_have_count(0)
    page.get_by_label("Token", exact=True).fill("a-long-enough-secret")
    press(page, "Sign in")
    for selector in (".feed .speaker", ".feed mark", ".queued", ".flag blockquote", ".grounds"):
        shows_as_text(selector)
    press(page, "Confirm")
    expect(page.locator(".feed mark.confirmed")).to_have_count(1)
    go_to(page, "Speakers")
    shows_as_text(".timeline")
    go_to(page, "Archive", "Search")
    page.get_by_label("Words to find").fill("$X^2$")
    page.keyboard.press("Enter")
    shows_as_text(".sentences")

    go_to(page, "Publish")
    shows_as_text(".message")
    row = next(csv.DictReader(io.StringIO(download(page, "CSV"))))
    assert row["text"] == row["speaker"] == row["debate"] == f"'{text}"
    other = page.context.new_page()
    other.set_content(download(page, "HTML report"))
    shows_as_text(".grounds", other)
    link = page.get_by_role("link", name="Broadcast overlay").get_attribute("href")
    assert "a-long-enough-secret" not in link
    other.goto(f"{url}/{link}")
    shows_as_text("article", other)
    assert page.request.get(f"{url}/feed.json?debate=d").status == 401
    assert page.request.get(f"{url}/{link.replace('overlay', 'export.csv')}").status == 401

    children = psutil.Process(server.pid).children()
    server.kill()
    wait_until(lambda: all(not c.is_running() or c.status() == "zombie" for c in children), 20)


def test_the_address_is_obeyed_by_a_slow_browser(cli, page):
    said = [("ROE", "You are a fool.", 0.3)]
    for debate in ("wanted", "later"):
        store_debate(database := Database(cli.home), debate, said)
    held = []
    page.route(re.compile(r"/(TextInput|Selectbox)\.[^/]*js"), lambda route: held.append(route))
    page.goto(serve(cli, "dashboard")[1] + "/?debate=wanted&editor=desk-1")
    expect(page.locator(".feed")).to_contain_text("a fool")
    store_debate(database, "wanted", [*said, ("DOE", "So be it.", 0)], afresh=False)
    expect(page.locator(".feed")).to_contain_text("So be it.")
    assert held
    for route in held:
        route.continue_()
    expect(page.get_by_label("Your name")).to_have_value("desk-1")
    press(page, "Confirm")
    expect(page.locator(".feed mark.confirmed")).to_have_count(1)
    assert [each.review.editor for each in flags(database, "wanted")] == ["desk-1"]


def test_a_sweeps_tables_are_shown_as_text_and_its_files_download(cli, page):
    folder, model = report_folder(cli.home, "trial-run"), "<b>**bold**</b>"
    folder.mkdir(parents=True)
    table = Table(title="Detection", rows=[{"model": model, "F1": "71.5 ± 0.4"}])
    SweepReport(summary="Three trials.", tables=[table], best_encoder=None).save(folder)
    (folder / "trials.csv").write_text("trial\n1\n")
    page.goto(serve(cli, "dashboard")[1])
    go_to(page, "Sweeps")
    expect(page.get_by_role("cell", name=model, exact=True)).to_be_visible()
    expect(page.get_by_role("cell", name="71.5 ± 0.4")).to_be_visible()
    assert download(page, "trials.csv") == "trial\n1\n"
