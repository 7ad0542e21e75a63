"""Who asks and who argues, judged by a speaker's label or else by what they say."""

import re
from dataclasses import dataclass, field

from debatewatch.core.records import Role
from debatewatch.core.transcripts.names import OFFICES

_LABELS: dict[Role, re.Pattern[str]] = {
    "moderator": re.compile(
        r"\b(moderator|anchor|host|presenter|correspondent|interviewer|announcer|voice-?over"
        r"|narrator|reporter)\b|^chair\w*$|\(chair\)"
        r"|^(the |mr\.? |madam )(deputy )?(speaker|chair\w*|presiding officer)$",
        re.IGNORECASE,
    ),
    "audience": re.compile(
        r"\b(audience|crowd|question(er)?|voter|caller|protest[eo]r|heckler|resident|student)\b",
        re.IGNORECASE,
    ),
    "candidate": re.compile(
        rf"(?i:\b(candidate|nominee)\b|^((former|fmr|vice|prime)\.? )*({'|'.join(OFFICES)})\b)"
        r"|[(,] ?[DRI](-[\w. ]+)?(\)|$)|\((Lab|Con|LD|SNP|Ind|Green)\)"
    ),
}

_TITLE = (
    r"(?:mr|mrs|ms|dr|sir|madam|senator|governor|secretary|mayor|congress(?:wo)?man|admiral"
    r"|(?:former )?(?:vice[ -])?president|prime minister|councill?or|ambassador)\b\.?"
)
_ADDRESS = re.compile(
    rf"(?:^(?:(?:and|so|now|ok|okay|all right),? )?|, |thank you ){_TITLE}(?: [\w'’-]+){{0,2}}"
    r" ?(?:[,?]|\W*$)",
    re.IGNORECASE,
)
_PROCEDURE = re.compile(
    r"\b(?:(?:\d+|one|two|thirty|sixty|ninety|a)[ -](?:seconds?|minutes?)|rebut\w*|follow-?up"
    r"|your (?:response|time|turn|answer|reply|question|closing|opening)|(?:next|first|last|final"
    r"|new|same|another) (?:question|topic|subject|segment)|question (?:for|to|from|goes)"
    r"|(?:opening|closing) statements?|welcome (?:you|to|back)|go ahead|move on|time is up"
    r"|gentlemen|candidates|both of you"
    r"|(?:to|please) respond|let(?:'s|’s| me) (?:turn|bring in|ask you)"
    r"|(?:this|tonight's|tonight’s|presidential) debate|right back)\b",
    re.IGNORECASE,
)
_ASKS = re.compile(
    r"\byour?\b.*\?"
    r"|^(?:and |so |but )?(?:what|how|why|would|will|do|can|should) (?:\w+ ){0,2}you\b",
    re.IGNORECASE,
)
_CITES_THEM = re.compile(r"\byou(?:'ve|’ve| have)? (?:said|called|proposed|promised)\b", re.I)
_OWN_VIEW = re.compile(r"\b(?:i|my|we|our)\b", re.IGNORECASE)
_ONESELF = re.compile(r"\b(?:i|my)\b", re.IGNORECASE)
_INTRODUCTION = re.compile(r"\bmy name(?: is|'s|’s)\b|\bi(?:'m|’m| am) an? ", re.IGNORECASE)
_BROADCASTER = re.compile(r"\b(?:news|moderat\w+|welcome)\b", re.IGNORECASE)

# The evidence that one sentence gives for asking rather than arguing, roughly in log odds.
_CHAIRS, _NEUTRAL, _ARGUES, _OPENS = 1.5, -0.3, -0.8, 2.5
_SURE = 3.0
# Whoever says more than this is no member of the audience.
_AUDIENCE_SENTENCES = 20
# In fewer sentences, a candidate may well speak only once.
_WHOLE_DEBATE = 300


def role_in_label(label: str) -> Role | None:
    words = label.replace("_", " ").strip("[] ")
    return next((role for role, cue in _LABELS.items() if cue.search(words)), None)


@dataclass
class _Habits:
    asking: float = 0.0
    positions: list[int] = field(default_factory=list)
    personal: int = 0
    asked: bool = False
    introduced: bool = False
    broadcasts: bool = False


class Conduct:
    """What each speaker has done so far. In doubt the role is unknown, which hides no flag."""

    def __init__(self) -> None:
        self._habits: dict[str, _Habits] = {}
        self._heard = 0

    def hear(self, speaker: str, sentence: str) -> None:
        habits = self._habits.setdefault(speaker, _Habits())
        habits.positions.append(self._heard)
        self._heard += 1
        asks = bool(_ASKS.search(sentence))
        habits.asked |= asks
        habits.personal += bool(_ONESELF.search(sentence))
        if asks or any(cue.search(sentence) for cue in (_ADDRESS, _PROCEDURE, _CITES_THEM)):
            habits.asking += _CHAIRS
        else:
            habits.asking += _ARGUES if _OWN_VIEW.search(sentence) else _NEUTRAL
        if len(habits.positions) <= 4:
            habits.introduced |= bool(_INTRODUCTION.search(sentence))
            if not habits.broadcasts and _BROADCASTER.search(sentence):
                habits.broadcasts = True
                habits.asking += _OPENS if len(self._habits) <= 2 else 0

    def role(self, speaker: str) -> Role:
        habits = self._habits.get(speaker, _Habits())
        brief = len(habits.positions) <= _AUDIENCE_SENTENCES
        if brief and habits.introduced and habits.asked and not habits.broadcasts:
            return "audience"
        if abs(habits.asking) < _SURE:
            return "unknown"
        return "moderator" if habits.asking > 0 else "candidate"

    def final_roles(self) -> dict[str, Role]:
        """Once the debate is over, it also tells who was there for only a part of it."""
        roles = {speaker: self.role(speaker) for speaker in self._habits}
        if self._heard < _WHOLE_DEBATE:
            return roles
        tenths = {
            speaker: len({10 * position // self._heard for position in habits.positions})
            for speaker, habits in self._habits.items()
        }
        if not any(tenths[each] >= 7 and role == "candidate" for each, role in roles.items()):
            return roles
        town_hall = "audience" in roles.values() and sum(n <= 2 for n in tenths.values()) > 4
        for speaker, habits in self._habits.items():
            said = len(habits.positions)
            if roles[speaker] == "audience" or said > self._heard / 15:
                continue
            if town_hall and tenths[speaker] <= 2 and not habits.broadcasts:
                roles[speaker] = "audience"
            elif tenths[speaker] <= 3 and said > max(3, 5 * habits.personal):
                # A commentator in a break, or a panellist with one question.
                roles[speaker] = "moderator"
            elif roles[speaker] == "unknown" and habits.asking > 0:
                roles[speaker] = "moderator"
        return roles
