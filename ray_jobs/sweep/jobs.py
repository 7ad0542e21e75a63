"""The units of a sweep. Each names all that its result depends on, so equal ones run once."""

import hashlib
from typing import Literal

from debatewatch.core.evidence import Effort
from debatewatch.core.records import Record
from debatewatch.kb.configurations import Configuration

Method = Literal["encoder", "zero-shot", "few-shot", "lora"]


class Keyed(Record):
    @property
    def key(self) -> str:
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()[:20]


class Trial(Keyed):
    """`rows` is a stored data set's key. `revision` is a hub commit, or when a folder changed."""

    rows: str
    model: str
    revision: str
    method: Method
    batch_size: int
    learning_rate: float
    epochs: int
    seed: int
    grouped: bool
    max_tokens: int
    passage_words: int | None = None
    retrieval: "Retrieval | None" = None

    @property
    def setting(self) -> str:
        if not self.epochs:
            return self.method
        tuned = f"batch {self.batch_size}, rate {self.learning_rate:g}, {self.epochs} ep."
        return f"LoRA, {tuned}" if self.method == "lora" else tuned

    def __str__(self) -> str:
        passages = self.retrieval.name if self.retrieval else "no retrieval"
        return f"{self.model}; {self.setting}; {passages}; seed {self.seed}"


class Retrieval(Keyed):
    """`index` is a knowledge base's version. `relations` predicts those that the rows lack."""

    rows: str
    configuration: Configuration
    index: str
    reranking: Literal["paper"] | Effort
    relations: Trial | None = None

    @property
    def name(self) -> str:
        return f"{self.configuration}{', LEAKING' if self.rows.startswith('leaking') else ''}"

    def __str__(self) -> str:
        return f"retrieval: {self.name}"


Trial.model_rebuild()
Job = Trial | Retrieval


class Outcome(Record):
    """What a job cost and where it ran. `score` is a trial's, on dev."""

    format: Literal[1] = 1
    score: float = 0.0
    seconds: float
    tokens: int = 0
    node: str = ""
    gpus: tuple[str, ...] = ()


class Chances(Record):
    """A trial's probability of each label, for each row."""

    dev: list[list[float]]
    test: list[list[float]]


class Passages(Record):
    """The texts, and for each row's id the positions of its own."""

    texts: list[str]
    found: dict[str, list[int]]
