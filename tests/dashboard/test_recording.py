import httpx
import pytest

from debatewatch.streams.store.debates import health
from debatewatch.streams.store.results import read_results
from tests.dashboard.support import box, button, pick
from tests.recordings.synthetic import nothing_transcribed, video
from tests.support import wait_until


@pytest.fixture(scope="module", autouse=True)
def cache():
    with nothing_transcribed():
        yield


def test_an_uploaded_video_is_analysed_and_played_back(served, editor, tmp_path):
    page = editor(served.address("", "Archive", section="Add a debate"))
    page.locator("input[type=file]").set_input_files(video(tmp_path / "2020-01-01.mp4"))
    box(page, "Name 3").wait_for(timeout=300_000)
    button(page, "Analyse").click()
    wait_until(lambda: health(served.database, "2020-01-01").state == "finished", 300)
    last = list(read_results(served.database, "2020-01-01"))[-1]
    assert (last.name, "elected" in last.text) == ("Speaker 2", True)

    page.goto(served.address("2020-01-01"))
    pick(page, last.seq)
    played = box(page, "Hear it").evaluate(
        "async (audio) => { audio.muted = true; await audio.play(); return audio.duration; }"
    )
    assert played == pytest.approx(last.end - last.start + 2, abs=0.05)

    def sound(headers=None, **asked):
        asked = {"debate": "2020-01-01", "start": 3, "end": 5} | asked
        return httpx.get(f"{served.url}desk/sound.wav", params=asked, headers=headers).status_code

    assert sound({"Range": "bytes=0-1"}) == 206
    assert (sound(debate="other"), sound(start=90, end=99), sound(end="nan")) == (404, 404, 400)
