import http.server
import json
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

import debatewatch
from debatewatch.core.corpora.arguments import flee_the_flaw, model_labelled, model_written
from debatewatch.core.corpora.overlap import Overlap
from debatewatch.core.explanations.endpoint import Endpoint
from debatewatch.core.explanations.prompts import STYLES, PromptedExplainer, answer_of, parse_reply
from debatewatch.core.explanations.templates import (
    EFFECTS,
    PATTERNS,
    explanation_of,
)
from debatewatch.core.records import FALLACY_TYPES

CAUSE = "Ever since they built the new bridge, crime has gone up."
WORDS = (
    "we must cut TAXES or face ruin, he’s a liar! {A} <b> $5 İ é 你好 🙂 \n <s> experts say".split(
        " "
    )
)
texts = st.one_of(st.text(max_size=40), st.lists(st.sampled_from(WORDS), max_size=25).map(" ".join))


def test_there_are_twenty_templates_and_each_can_be_worded():
    numbered = {
        (kind, explanation_of(kind, effect, dict.fromkeys(pattern.slots, "x")).template)
        for kind, pattern in PATTERNS.items()
        if pattern.effects
        for effect in (*EFFECTS, None)
    }
    assert len(numbered) == 20
    assert set(PATTERNS) == set(FALLACY_TYPES)


@given(texts, st.sampled_from((*FALLACY_TYPES, None)))
def test_every_slot_is_a_verbatim_span(analysis, text, kind):
    found = analysis.explainer.explain(text, kind)
    assert all(words and words in text and "\n" not in words for words in found.slots.values())
    assert found.slots.keys() <= PATTERNS[found.type].slots.keys()
    assert found.template != 5 or not found.slots
    assert "Ask" in found.text


def test_the_type_is_picked_and_the_slots_are_found():
    found = debatewatch.explain(CAUSE)
    assert (found.type, found.template) == ("false_cause", 2)
    assert "bridge" in found.slots["A"]
    assert "crime" in found.slots["C"]


def test_the_command_takes_lines_and_refuses_bad_input(cli):
    lines = f"\ufeff{CAUSE}\r\n\r\nYou are a fool.\r\n"
    said = cli.run("explain", "--type", "False Cause", "--json", stdin=lines).stdout.splitlines()
    assert [json.loads(line)["type"] for line in said] == ["false_cause"] * 2
    assert "false_dilemma" in cli.run("explain", CAUSE, "--type", "straw", ok=False).stderr
    assert "Line 2" in cli.run("explain", stdin="Fine.\n" + "x" * 2001, ok=False).stderr


def test_the_corpus_is_mended_and_its_dev_split_is_not_trained_on(data):
    dev = flee_the_flaw(data, "Dev")
    assert (len(dev), sum(bool(each.effect) for each in dev)) == (200, 163)
    assert not any("â€" in each.text for each in dev)
    assert all("C" in each.slots for each in dev if each.type == "false_cause" and each.effect)
    held_out = Overlap(each.text for each in dev)
    for each in (*model_labelled(data), *model_written()):
        assert all(words and words in each.text for words in each.slots.values())
        assert not each.slots or each.text not in held_out


@given(texts, texts)
def test_a_reply_never_yields_words_that_were_not_said(text, reply):
    found = parse_reply(f"Template=2\n[A]={reply}\n[C]={text[:9]}\n{reply}", text, "false_cause")
    assert all(words in text for words in found.slots.values())


def test_an_invented_slot_is_rejected():
    kept = parse_reply("Template No.=2\n[A]=New Bridge\n[C]=crime", CAUSE, "false_cause")
    invented = parse_reply("Template=2\n[A]=the tunnel\n[C]=crime", CAUSE, "false_cause")
    assert (kept.template, kept.slots) == (2, {"A": "new bridge", "C": "crime"})
    assert (invented.template, invented.slots) == (5, {})


@pytest.fixture
def endpoint():
    asked = []

    class Chat(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            asked.append((self.path, self.headers["Authorization"], body))
            message = {"role": "assistant", "content": "Template=2\n[A]=bridge\n[C]=crime"}
            self.send_response(429 if len(asked) == 1 else 200)
            self.end_headers()
            self.wfile.write(json.dumps({"choices": [{"message": message}]}).encode())

    with http.server.HTTPServer(("127.0.0.1", 0), Chat) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/v1", asked
        server.shutdown()


@pytest.mark.parametrize(("style", "shots"), list(zip(STYLES, (0, 1, 5), strict=True)))
def test_an_endpoint_is_prompted_with_shots_and_retried(endpoint, style, shots):
    (url, asked), examples = endpoint, list(model_written())
    explainer = PromptedExplainer(Endpoint(url, "any", "secret"), style, shots, examples)
    assert explainer.explain(CAUSE, "false_cause").slots == {"A": "bridge", "C": "crime"}
    path, key, body = asked[1]
    assert (path, key) == ("/v1/chat/completions", "Bearer secret")
    prompt = body["messages"][0]["content"]
    causes = (each for each in examples if each.type == "false_cause")
    assert sum(f"{each.text}\n{answer_of(each)}" in prompt for each in causes) == shots
