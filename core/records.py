"""The records that pass between the steps, and the result that users receive."""

import datetime
from typing import Literal, get_args

from pydantic import BaseModel, ConfigDict, Field

FallacyType = Literal[
    "ad_hominem",
    "appeal_to_authority",
    "appeal_to_emotion",
    "false_cause",
    "slippery_slope",
    "slogan",
]
FALLACY_TYPES: tuple[FallacyType, ...] = get_args(FallacyType)
# These two can be explained, and flagged on request, but no debate corpus labels them.
UnvalidatedType = Literal["false_dilemma", "faulty_generalization"]
UNVALIDATED_TYPES: tuple[UnvalidatedType, ...] = get_args(UnvalidatedType)
ArgumentType = Literal[FallacyType, UnvalidatedType]
ARGUMENT_TYPES: tuple[ArgumentType, ...] = get_args(ArgumentType)
RelationLabel = Literal["support", "attack"]
EvidenceStatus = Literal["ok", "none", "unavailable"]
CONTEXT_SENTENCES = 8
WORDS_PER_SECOND = 2.7


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Fragment(Record):
    """Speech as it arrives: any number of words by one speaker."""

    text: str
    speaker: str | None = None
    start: float | None = Field(default=None, ge=0)
    new_turn: bool = False


class Sentence(Record):
    seq: int
    speaker: str | None
    start: float | None
    text: str
    moderator: bool = False


class Window(Record):
    """A sentence with all the context that its result may depend on."""

    debate: str
    date: datetime.date
    sentence: Sentence
    earlier: tuple[Sentence, ...]


class Relation(Record):
    source: int
    target: int
    label: RelationLabel
    probability: float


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


class Explanation(Record):
    """Each slot is a verbatim span of the argument."""

    type: ArgumentType
    template: int | None
    slots: dict[str, str]
    text: str


class Result(Record):
    """What the monitor says about one sentence."""

    version: Literal[1] = 1
    debate: str
    seq: int
    speaker: str | None
    start: float | None
    text: str
    probability: float
    flagged: bool
    flag_start: int | None = None
    type: ArgumentType
    type_probabilities: dict[FallacyType, float]
    relations: tuple[Relation, ...]
    evidence: tuple[Evidence, ...] = ()
    evidence_status: EvidenceStatus = "none"
    explanation: Explanation | None = None
    model: str
    kb: str | None = None

    def following(self, previous: "Result | None") -> "Result":
        """This result with `flag_start` set, given the result of the sentence before it."""
        if not self.flagged:
            return self
        if previous is not None and previous.flagged and previous.speaker == self.speaker:
            return self.model_copy(update={"flag_start": previous.flag_start})
        return self.model_copy(update={"flag_start": self.seq})
