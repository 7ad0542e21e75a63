import datetime
import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import debatewatch
from debatewatch.core.corpora.arguments import flee_the_flaw, model_labelled, model_written
from debatewatch.core.corpora.editor_labels import EDITOR_DEV, transcript_sentences
from debatewatch.core.corpora.overlap import Overlap
from debatewatch.core.corpora.slot_labels import labelled_flags
from debatewatch.core.explanations.endpoint import Endpoint
from debatewatch.core.explanations.flags import explain_flag
from debatewatch.core.explanations.phrases import stands_alone, whole_phrase
from debatewatch.core.explanations.prompts import STYLES, PromptedExplainer, answer_of, parse_reply
from debatewatch.core.explanations.templates import EFFECTS, PATTERNS, Phrase, template_of, worded
from debatewatch.core.records import FALLACY_TYPES, Sentence
from debatewatch.core.windows import Windower
from tests.chat_stand_in import completion, refusal, standing_in

CAUSE = "Ever since they built the new bridge, crime has gone up."
WORDS = (
    'we must not cut TAXES, or face ruin. he’s a liar! {A} <b> $5 İ é 你好 🙂 \n <s> say “ " --'
).split(" ")
texts = st.one_of(st.text(max_size=40), st.lists(st.sampled_from(WORDS), max_size=25).map(" ".join))
ROLES = {"HOST": "moderator"}
LIMITS = re.compile(r"\b(?:not|no|never|nothing|nobody|if|unless|said|says)\b|n['’]t\b", re.I)


def explained(analysis, kind, *turns):
    said = [
        Sentence(seq=seq, speaker=who, start=None, text=text, role=ROLES.get(who, "candidate"))
        for seq, (who, text) in enumerate(turns)
    ]
    *_, window = Windower("d", datetime.date(2020, 1, 1)).windows(said)
    result = analysis.detector.detect(window).model_copy(update={"type": kind})
    return explain_flag(analysis.explainer, window, result)


def test_there_are_twenty_templates():
    numbered = {
        (kind, template_of(kind, effect, {"A": "x", "C": "y"})[0])
        for kind, pattern in PATTERNS.items()
        if pattern.effects
        for effect in (*EFFECTS, None)
    }
    assert len(numbered) == 20


@pytest.mark.parametrize("kind", FALLACY_TYPES)
def test_each_type_is_worded_without_jargon_whatever_was_found(kind):
    pattern = PATTERNS[kind]
    found = {slot: Phrase(f"<{slot}>", 20 * n) for n, slot in enumerate(pattern.phrases)}
    for phrases in ({}, {pattern.main: found[pattern.main]}, found):
        wording = worded(kind, phrases)
        assert bool(wording.slots) == bool(phrases)
        assert re.findall("“(.*?)”", wording.text) == list(wording.slots.values())
        assert not re.search(r"template|slot|premise|hominem|straw|[_{]", wording.text)
        assert wording.text.endswith(f"Ask: {pattern.ask}")


@pytest.mark.parametrize(
    "marked",
    [
        "<There is nothing that [they can't do because they're women]>.",
        "Well, <I have never in all my years said that Mr. Hale [is a crook], whatever he thinks>.",
        "<[The mills will close] and the towns will empty out within a year if she is elected>.",
        "And <[the whole plan is a fraud on working people], he said in May> -- then he voted.",
        '<They wrote, "It is late, [we are broke], go home">; we stayed and we built it.',
        "We built eleven schools in four years, and <he opened the prisons, [jails] and camps>.",
    ],
)
def test_a_quote_is_a_whole_phrase_with_its_negation_condition_and_source(marked):
    text, fair = re.sub(r"[][<>]", "", marked), re.sub(r"[][]|.*<|>.*", "", marked)
    start, end = whole_phrase(text, *re.search(re.search(r"\[(.*)\]", marked)[1], text).span())
    assert text[start:end] == fair


def test_a_claim_does_not_open_with_a_bare_pronoun():
    assert stands_alone("That plan will cost jobs")
    assert not any(map(stands_alone, ("That will cost jobs", "it's a disaster", "He is wrong")))


@pytest.fixture(scope="module")
def limited_sentences(data):
    said = (each.text for day in EDITOR_DEV for each in transcript_sentences(day, data))
    return [text for text in said if LIMITS.search(text)]


@given(st.randoms(use_true_random=True))
def test_no_span_of_a_real_sentence_can_lose_a_negation(limited_sentences, rng):
    for text in rng.sample(limited_sentences, 40):
        first, last = sorted(rng.choices(list(re.finditer(r"\w+", text)), k=2), key=re.Match.start)
        start, end = whole_phrase(text, first.start(), last.end())
        assert LIMITS.findall(text[start:end]) == LIMITS.findall(text)
        assert not re.search(r"\w\w", text[max(0, start - 1) : start + 1] * bool(start))
        assert not re.search(r"\w\w", text[end - 1 : end + 1])


@given(texts, st.sampled_from((*FALLACY_TYPES, None)))
def test_every_slot_is_a_verbatim_span(analysis, text, kind):
    found = analysis.explainer.explain(text, kind)
    assert all(words and words in text for words in found.slots.values())
    assert found.slots.keys() <= PATTERNS[found.type].slots.keys()
    assert found.template != 5 or not found.slots


def test_the_type_is_picked_and_the_slots_are_found():
    found = debatewatch.explain(CAUSE)
    assert (found.type, found.template) == ("false_cause", 2)
    assert "bridge" in found.slots["A"]
    assert "crime" in found.slots["C"]


def test_a_dodge_quotes_the_question_and_a_type_of_the_users_gets_nothing(analysis):
    asked = "Will you raise the tax on fuel in your first year?"
    turns = ("HOST", f"Governor, {asked}"), ("HALE", "Well, I grew up on a small dairy farm.")
    found = explained(analysis, "evasion", *turns)
    assert asked in found.slots["question"]
    assert found.slots["words"] == "I grew up on a small dairy farm"
    assert explained(analysis, "gish_gallop", *turns) is None


def test_late_in_a_reply_only_a_question_that_stands_alone_is_quoted(analysis):
    reply = [*[("HALE", "Yes.")] * 5, ("HALE", "My rival is a fool.")]
    plain, pointing = (f"Will you raise {what} in your first year?" for what in ("the toll", "it"))
    assert explained(analysis, "ad_hominem", ("HOST", plain), *reply).slots["question"] == plain
    assert "question" not in explained(analysis, "ad_hominem", ("HOST", pointing), *reply).slots


@pytest.mark.parametrize("kind", FALLACY_TYPES)
def test_another_speakers_words_are_never_given_as_this_ones(analysis, kind):
    other, own = "You took money from the oil firms for years.", "You are a fraud, and a coward."
    slots = explained(analysis, kind, ("ROSS", other), ("HALE", own)).slots
    assert slots
    assert all(words in (other if slot == "charge" else own) for slot, words in slots.items())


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


def test_the_labelled_flags_still_find_their_sentences(archive):
    flags = list(labelled_flags(archive))
    assert sum(bool(each.spans) for each in flags) >= 1500
    assert all(each.spans.keys() <= PATTERNS[each.type].phrases.keys() for each in flags)


@given(texts, texts)
def test_a_reply_never_yields_words_that_were_not_said(text, reply):
    found = parse_reply(f"Template=2\n[A]={reply}\n[C]={text[:9]}\n{reply}", text, "false_cause")
    assert all(words in text for words in found.slots.values())


def test_an_invented_slot_is_rejected():
    kept = parse_reply("Template No.=2\n[A]=New Bridge\n[C]=crime", CAUSE, "false_cause")
    invented = parse_reply("Template=2\n[A]=the tunnel\n[C]=crime", CAUSE, "false_cause")
    assert (kept.template, kept.slots) == (2, {"A": "new bridge", "C": "crime"})
    assert (invented.template, invented.slots) == (5, {})


@pytest.mark.parametrize(("style", "shots"), list(zip(STYLES, (0, 1, 5), strict=True)))
def test_an_endpoint_is_prompted_with_shots_and_retried(style, shots):
    examples = list(model_written())
    replies = [completion("Template=2\n[A]=bridge\n[C]=crime"), refusal(429, "Slow down.")]
    with standing_in() as server:
        server.reply = lambda _: replies.pop()
        explainer = PromptedExplainer(Endpoint(server.url, "any", "secret"), style, shots, examples)
        assert explainer.explain(CAUSE, "false_cause").slots == {"A": "bridge", "C": "crime"}
    path, headers, body = server.asked[1]
    assert (path, headers["Authorization"]) == ("/v1/chat/completions", "Bearer secret")
    assert body.keys() == {"model", "messages"}
    prompt = body["messages"][0]["content"]
    causes = (each for each in examples if each.type == "false_cause")
    assert sum(f"{each.text}\n{answer_of(each)}" in prompt for each in causes) == shots
