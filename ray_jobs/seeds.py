"""Mines debates for the entities and topics that seed the knowledge base."""

import collections
import datetime
import hashlib
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import more_itertools

from debatewatch.core.errors import DebatewatchError
from debatewatch.core.progress import progress_bar
from debatewatch.kb.collectors.seeds import Entity, EntityKind, Topic

Debates = Mapping[datetime.date, Sequence[str]]
_KINDS: dict[str, EntityKind] = {
    "PERSON": "person",
    "ORG": "organisation",
    "EVENT": "event",
    "GPE": "place",
    "LOC": "place",
}
_WINDOW_TOKENS = 1024
_PROMPT = "{}\n\nWhat policy issue is this part of a political debate about? Answer in a few words."
_LONGEST_TOPIC = 5


def mine_entities(debates: Debates, model: str) -> list[Entity]:
    """Most widely mentioned first. A lone surname is left out: it names no one article."""
    import spacy

    try:
        recogniser = spacy.load(model, enable=["ner", "transformer"] if "trf" in model else ["ner"])
    except OSError:
        raise DebatewatchError(
            f"Install spaCy's model with: python -m spacy download {model}"
        ) from None
    kinds: dict[str, collections.Counter[EntityKind]] = collections.defaultdict(collections.Counter)
    days: dict[str, dict[int, datetime.date]] = collections.defaultdict(dict)
    for day in progress_bar(sorted(debates), "Finding names"):
        passages = (" ".join(run) for run in more_itertools.chunked(debates[day], 20))
        for found in (each for passage in recogniser.pipe(passages) for each in passage.ents):
            name = re.sub(r"^[Tt]he |['’]s?$", "", found.text)
            kind = _KINDS.get(found.label_)
            if kind and re.fullmatch(r"[A-Z][\w.' -]+", name) and (kind != "person" or " " in name):
                kinds[name][kind] += 1
                days[name].setdefault(day.year, day)
    ranked = sorted(kinds, key=lambda name: (-kinds[name].total() * len(days[name]), name))
    return [
        Entity(name=name, kind=kinds[name].most_common(1)[0][0], debates=tuple(days[name].values()))
        for name in ranked
    ]


class _Instructed:
    """Any instruction-tuned hub model, encoder-decoder or chat."""

    def __init__(self, name: str) -> None:
        import torch
        import transformers

        self.tokenizer = transformers.AutoTokenizer.from_pretrained(name)
        self._chat = not transformers.AutoConfig.from_pretrained(name).is_encoder_decoder
        kind = (
            transformers.AutoModelForCausalLM if self._chat else transformers.AutoModelForSeq2SeqLM
        )
        self._model = kind.from_pretrained(name).to("cuda" if torch.cuda.is_available() else "cpu")

    def answer(self, prompt: str) -> str:
        if self._chat:
            turn = [{"role": "user", "content": prompt}]
            prompt = self.tokenizer.apply_chat_template(
                turn, tokenize=False, add_generation_prompt=True
            )
        tokens = self.tokenizer(prompt, return_tensors="pt").to(self._model.device)
        (output,) = self._model.generate(**tokens, max_new_tokens=24, do_sample=False)
        reply = output[tokens["input_ids"].shape[1] :] if self._chat else output
        return str(self.tokenizer.decode(reply, skip_special_tokens=True))


def _topics_in(answer: str) -> Iterator[str]:
    for part in re.split(r"[,;\n]", answer.lower()):
        words = re.findall(r"[^\W_]+", part)
        if 0 < len(words) <= _LONGEST_TOPIC:
            yield " ".join(words).removeprefix("the ")


def mine_topics(debates: Debates, model: str, cache: Path) -> list[Topic]:
    """One topic for each (name, year). Answers are kept in `cache`, so a stopped run resumes."""
    instructed = _Instructed(model)
    windows = [
        (day, instructed.tokenizer.decode(window))
        for day in sorted(debates)
        for window in more_itertools.chunked(
            instructed.tokenizer.encode(" ".join(debates[day]), add_special_tokens=False),
            _WINDOW_TOKENS,
        )
    ]
    cache.mkdir(parents=True, exist_ok=True)
    topics: dict[tuple[str, int], Topic] = {}
    for day, window in progress_bar(windows, "Finding topics"):
        prompt = _PROMPT.format(window)
        kept = cache / hashlib.sha256(f"{model}{prompt}".encode()).hexdigest()[:20]
        if not kept.exists():
            kept.write_text(instructed.answer(prompt), "utf-8")
        for name in _topics_in(kept.read_text("utf-8")):
            topics.setdefault((name, day.year), Topic(name=name, debate=day))
    return list(topics.values())
