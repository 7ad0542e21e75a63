"""The records that pass between the steps, and the result that users receive."""

import datetime
from typing import Any, Literal, get_args

from pydantic import BaseModel, ConfigDict, Field, model_validator

# The six that people labelled in ElecDeb60to20.
CorpusType = Literal[
    "ad_hominem",
    "appeal_to_authority",
    "appeal_to_emotion",
    "false_cause",
    "slippery_slope",
    "slogan",
]
CORPUS_TYPES: tuple[CorpusType, ...] = get_args(CorpusType)
FallacyType = Literal[
    CorpusType, "false_dilemma", "faulty_generalization", "straw_man", "whataboutism", "evasion"
]
FALLACY_TYPES: tuple[FallacyType, ...] = get_args(FallacyType)
Role = Literal["candidate", "moderator", "audience", "unknown"]
# They put the questions, and are neither flagged nor counted in a rate.
ASKING_ROLES: tuple[Role, ...] = ("moderator", "audience")
RelationLabel = Literal["support", "attack"]
# A speech is a politician's own words: something said before, never proof.
Kind = Literal["fact_check", "statistic", "news", "law", "speech", "reference", "definition"]
EvidenceStatus = Literal["ok", "none", "not_searched", "unavailable"]

CONTEXT_SENTENCES = 8
WORDS_PER_SECOND = 2.7


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Fragment(Record):
    """Speech as it arrives: any number of words by one speaker."""

    text: str
    speaker: str | None = None
    start: float | None = Field(default=None, ge=0)
    end: float | None = Field(default=None, ge=0)
    new_turn: bool = False


class Sentence(Record):
    """`speaker` identifies the person, and `name` is their full name, for display."""

    seq: int
    speaker: str | None
    start: float | None
    text: str
    name: str | None = None
    role: Role = "unknown"
    end: float | None = None
    moderator: bool = False


class Window(Record):
    """A sentence with all the context that its result may depend on.

    `question` is the last one that someone else put, and this speaker has said `replied` sentences
    since. `opponents` is what the other candidates said last.
    """

    debate: str
    date: datetime.date
    sentence: Sentence
    earlier: tuple[Sentence, ...]
    question: tuple[Sentence, ...] = ()
    replied: int = 0
    opponents: tuple[Sentence, ...] = ()

    @property
    def context(self) -> list[Sentence]:
        """Every earlier sentence that it holds, once each and in order."""
        held = {each.seq: each for each in (*self.opponents, *self.question, *self.earlier)}
        return [held[seq] for seq in sorted(held)]


class Relation(Record):
    source: int
    target: int
    label: RelationLabel
    probability: float


class Quote(Record):
    """Adjacent sentences, verbatim, from `seq` on."""

    seq: int
    speaker: str | None
    text: str


class Evidence(Record):
    id: str
    title: str
    text: str
    source: str
    url: str | None
    date: str | None
    collection: str
    score: float
    hindsight: bool
    kind: Kind = "reference"
    country: str = ""
    # Those of a fact check, whose `text` is the claim that was checked.
    claimant: str = ""
    rating: str = ""
    publisher: str = ""


class Explanation(Record):
    """Each slot is a verbatim span of the argument."""

    type: FallacyType
    template: int | None
    slots: dict[str, str]
    text: str


class SecondReading(Record):
    """A language model's view of a flag, in its words. docs/second-reader.md has each field."""

    model: str
    score: float
    type: FallacyType | None
    template: int | None
    slots: dict[str, str]
    text: str
    passages: tuple[str, ...]
    rejected: tuple[str, ...]
    tokens_in: int
    tokens_out: int


def queue_score(priority: float, second_score: float | None) -> float:
    """Both are chances that an editor would confirm the flag, so unread flags sort among read."""
    return priority if second_score is None else (priority + second_score) / 2


class Result(Record):
    """What the monitor says about one sentence. docs/commands.md describes each field."""

    version: Literal[1, 2] = 2
    debate: str
    seq: int
    speaker: str | None
    name: str | None = None
    role: Role = "unknown"
    start: float | None
    end: float | None = None
    text: str
    probability: float
    priority: float
    flagged: bool
    flag_start: int | None = None
    type: str
    type_probabilities: dict[CorpusType, float]
    checkable: float | None = None
    question: Quote | None = None
    relations: tuple[Relation, ...]
    evidence: tuple[Evidence, ...] = ()
    evidence_status: EvidenceStatus = "not_searched"
    explanation: Explanation | None = None
    second_reading: SecondReading | None = None
    model: str
    kb: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_version_1(cls, fields: Any) -> Any:
        """There, the probability ordered the queue."""
        if isinstance(fields, dict) and fields.get("version") == 1:
            return {"priority": fields.get("probability")} | fields
        return fields

    def following(self, previous: "Result | None") -> "Result":
        """This result with `flag_start` set, given the result of the sentence before it."""
        if not self.flagged:
            return self
        if previous is not None and previous.flagged and previous.speaker == self.speaker:
            return self.model_copy(update={"flag_start": previous.flag_start})
        return self.model_copy(update={"flag_start": self.seq})
