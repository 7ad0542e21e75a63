"""What the encoder reads: a sentence without the names, parties and quirks of its transcript."""

import functools
import re

STAND_IN = "Smith"
_SURNAMES = """Roosevelt Truman Eisenhower Stevenson Kennedy Nixon Lodge Johnson Goldwater Humphrey
McGovern Agnew Ford Carter Reagan Anderson Mondale Ferraro Bush Dukakis Quayle Bentsen Clinton Gore
Perot Stockdale Dole Kemp Cheney Lieberman Kerry Edwards Obama McCain Biden Palin Romney Ryan Trump
Pence Kaine Harris Vance Walz Sanders Warren Buttigieg Klobuchar Bloomberg Pelosi McConnell Schumer
Gingrich Cruz Rubio DeSantis Haley Newsom"""
_GIVEN_NAMES = """Franklin Harry Dwight Adlai John Jack Richard Dick Lyndon Barry Hubert George
Gerald Jerry Jimmy Ronald Walter Geraldine Michael Mike Dan Lloyd Bill William Al Albert Ross Bob
Robert Joseph Sarah Paul Tim JD Elizabeth Pete Amy Nancy Mitch Chuck Newt Ted Marco Ron Nikki
Gavin"""
# These stand for a candidate even without the surname.
_FAMILIAR_NAMES = "Donald Hillary Joe Kamala Barack Mitt Bernie"
_TYPOGRAPHY = str.maketrans(
    {"’": "'", "‘": "'", "“": '"', "”": '"', "–": "--", "—": "--", "…": "...", "\ufffd": "'"}
)
_FILLER = re.compile(r"\b(?:uh|um)\b[ ,-]*", re.IGNORECASE)


def _any_of(names: str) -> str:
    return "(?:" + "|".join(names.split()) + ")"


@functools.cache
def _patterns(flags: int) -> tuple[re.Pattern[str], re.Pattern[str]]:
    given = _any_of(f"{_GIVEN_NAMES} {_FAMILIAR_NAMES}")
    person = (
        rf"\b(?:(?:{given} (?:[A-Z]\. ?){{0,2}})?{_any_of(_SURNAMES)}|{_any_of(_FAMILIAR_NAMES)})\b"
    )
    party = r"\b(?:Republican|Democratic|Democrat|GOP)(?=s?\b)"
    return re.compile(person, flags), re.compile(party, flags)


@functools.lru_cache(4096)
def neutral_text(text: str, stand_in: str = STAND_IN) -> str:
    """Every known candidate becomes one stand-in, so that swapping names cannot move a score."""
    text = _FILLER.sub("", text.translate(_TYPOGRAPHY)).strip() or text
    caseless = text.isupper() or text.islower()
    person, party = _patterns(re.IGNORECASE if caseless else 0)
    text = party.sub("Federalist", person.sub(stand_in, text))
    return text.lower() if caseless else text


def as_caption(text: str) -> str:
    """The sentence as speech-to-text without punctuation would write it."""
    return " ".join(re.findall(r"[\w$%]+(?:['’.,]\w+)*", text.lower())) or text
