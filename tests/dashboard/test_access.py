"""Starting, stopping and signing in, and what each address opens."""

import csv
import io
import signal

import httpx
import psutil
from playwright.sync_api import expect

from debatewatch.streams.store import debates
from tests.dashboard.support import Dashboard, box, button, download, go_to, pick, shows
from tests.support import wait_until

TOKEN = "a-long-enough-secret"


def test_the_demo_stays_on_loopback_and_a_draft_outlives_its_restart(cli, editor):
    demo = Dashboard(cli, "demo", "--speed", "40")
    page, requested = editor("about:blank"), []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(demo.url)
    shows(page, ".health", "Finished")
    shows(page, ".feed", "good night")
    pick(page, 13)
    box(page, "Note").fill("Names nobody.")
    assert all(each.startswith((demo.url, "data:", "blob:")) for each in requested)
    family = [main := psutil.Process(demo.process.pid), *main.children(recursive=True)]
    sockets = [each for process in family for each in process.net_connections()]
    assert {each.laddr.ip for each in sockets} == {"127.0.0.1"}

    for path in ("", "feed.json?debate=fictional-demo", "desk/page.js"):
        foreign = httpx.get(demo.url + path, headers={"Host": "debatewatch.test"})
        assert (foreign.status_code, "DEBATEWATCH_TOKEN" in foreign.text) == (403, True)
    assert httpx.get(f"{demo.url}feed.json?debate=unknown").status_code == 404
    assert httpx.post(f"{demo.url}desk/act", content="{}").status_code == 415
    assert httpx.post(f"{demo.url}desk/act", json={"first": -1}).status_code == 400

    demo.process.send_signal(signal.SIGINT)
    assert demo.process.wait(60) == 0
    assert not psutil.wait_procs(family, timeout=30)[1]
    assert "Traceback" not in demo.process.log.read_text()
    expect(page.get_by_text("Not connected to debatewatch")).to_be_visible()
    expect(page.locator(".health")).to_be_hidden()

    again = Dashboard(cli, port=demo.port)
    page.reload()
    expect(box(page, "Note")).to_have_value("Names nobody.")
    with debates.ingest_lock(again.database, "fictional-demo"):
        debates.set_state(again.database, "fictional-demo", "running")
        shows(page, ".health", "Live")
    shows(page, ".health", "Not running")

    go_to(page, "Tools")
    box(page, "An argument").fill("Either we cut the tax or we lose the factory.")
    button(page, "Explain").click()
    shows(page, "blockquote", "lose the factory")
    go_to(page, "Evidence")
    box(page, "A claim or a topic").fill("the federal deficit")
    box(page, "Dated before").fill("1 June 1985")
    button(page, "Search").click()
    shows(page, ".dw details", "State of the Union")


def test_markup_stays_text_everywhere_and_a_token_guards_the_pages(cli, editor):
    text = '=SUM(A1) "><img src=x onerror=alert(1)> **total** $x^2$ :red[r] [a](javascript:b)'
    passage = dict.fromkeys(("id", "title", "text", "source", "collection"), text)
    passage |= {"url": "javascript:b", "date": "1999", "score": 0.9, "hindsight": False}
    explanation = {"type": "ad_hominem", "template": None, "slots": {"words": text[9:30]}}
    more = {"evidence": [passage], "explanation": explanation | {"text": text}, "role": "candidate"}
    cli.env["DEBATEWATCH_TOKEN"] = TOKEN
    served = Dashboard(cli)
    served.store("another", [("ROE", "So.", 0)])
    served.store(text, [(text, text, 0.5, more)] + [(text, "So it is. " * 9, 0)] * 20)

    def shows_as_text(*selectors, on=None):
        for selector in selectors:
            shows(on or page, selector, text)
        expect((on or page).locator("img[src=x], a[href^=javascript], .katex")).to_have_count(0)

    page = editor(served.address(text))
    box(page, "Token").fill("wrong")
    button(page, "Sign in").click()
    expect(page.get_by_text("That is not the token.")).to_be_visible()
    assert page.request.post(f"{served.url}desk/open", data={"debate": text}).status == 401
    assert httpx.post(served.url, data={"token": "x" * 9999, "more": ""}).status_code == 401
    box(page, "Token").fill(TOKEN)
    button(page, "Sign in").click()
    shows_as_text(".feed .speaker", ".feed mark", ".queued", ".flag blockquote", ".grounds")
    page.reload()
    box(page, "Note").fill(text)
    button(page, "Confirm").click()
    shows_as_text(".toast")
    pick(page, 0)
    shows_as_text(".history", ".picker")
    go_to(page, "Names")
    shows_as_text(".person")
    go_to(page, "Speakers")
    shows_as_text(".timeline")
    go_to(page, "Archive")
    shows_as_text("[data-region=stored]")
    go_to(page, "Search")
    box(page, "Words to find").fill(text)
    page.keyboard.press("Enter")
    shows_as_text(".hit")

    go_to(page, "Publish")
    shows_as_text(".published")
    row = next(csv.DictReader(io.StringIO(download(page, "CSV"))))
    assert row["text"] == row["speaker"] == row["debate"] == f"'{text}"
    outsider = editor("about:blank")
    outsider.set_content(download(page, "HTML report"))
    shows_as_text(".grounds", on=outsider)
    link = served.url + page.get_by_role("link", name="Broadcast overlay").get_attribute("href")
    assert TOKEN not in link
    outsider.goto(link)
    shows_as_text("article", on=outsider)
    key = link.partition("&key=")[2]
    assert outsider.request.get(f"{served.url}feed.json?debate=another&key={key}").status == 401
    assert outsider.request.get(link.replace("overlay", "export.csv")).status == 401

    children = psutil.Process(served.process.pid).children()
    served.process.kill()
    wait_until(lambda: all(not c.is_running() or c.status() == "zombie" for c in children), 20)
