import signal

import psutil
import pytest
from playwright.sync_api import expect

from infra.local_kafka import free_port
from tests.support import wait_until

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


def test_the_demo_shows_flags_with_relations_and_evidence_and_stops_on_ctrl_c(cli, page):
    demo, url = serve(cli, "demo", "--speed", "40")
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(url)
    expect(page.locator(".feed")).to_contain_text("Good evening")
    expect(page.locator(".health")).to_contain_text("Finished")
    expect(page.locator(".feed")).to_contain_text("good night")
    expect(page.locator(".flag blockquote")).to_contain_text("total disaster")
    expect(page.locator(".flag")).to_contain_text("State of the Union")

    page.locator(".st-key-open-13 button").click()
    expect(page.locator(".flag")).to_contain_text("Possible appeal to authority")
    expect(page.locator(".flag blockquote")).to_contain_text("Every serious economist")
    assert all(each.startswith((url, "data:", "blob:")) for each in requested)

    family = [psutil.Process(demo.pid), *psutil.Process(demo.pid).children(recursive=True)]
    sockets = [each for process in family for each in process.net_connections()]
    assert {each.laddr.ip for each in sockets} == {"127.0.0.1"}
    demo.send_signal(signal.SIGINT)
    assert demo.wait(30) == 0
    assert not psutil.wait_procs(family, timeout=10)[1]
    assert "Traceback" not in demo.log.read_text()


def test_markup_in_a_transcript_stays_text_and_a_token_guards_the_page(cli, page):
    text = (
        "A <img src=x onerror=alert(1)> **total** disaster and disgrace, $x^2$ [a](javascript:b)."
    )
    (cli.folder / "turns.csv").write_text(f'speaker,text\n<b>ROE</b>,"{text}"\n')
    cli.env["DEBATEWATCH_TOKEN"] = "a-long-enough-secret"
    replay, url = serve(cli, "replay", "turns.csv", "--date", "2020-01-01")
    page.goto(url)
    page.get_by_label("Token", exact=True).fill("wrong")
    page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_text("That is not the token.")).to_be_visible()
    expect(page.locator(".feed")).to_have_count(0)
    page.get_by_label("Token", exact=True).fill("a-long-enough-secret")
    page.get_by_role("button", name="Sign in").click()
    expect(page.locator(".feed")).to_contain_text(text)
    expect(page.locator(".feed")).to_contain_text("<B>ROE</B>")
    expect(page.locator(".dw img, .dw a[href^=javascript]")).to_have_count(0)

    children = psutil.Process(replay.pid).children()
    replay.kill()
    wait_until(lambda: all(not c.is_running() or c.status() == "zombie" for c in children), 20)
