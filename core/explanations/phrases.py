"""Widens a span until it can be quoted: whole clauses, with every word that limits their sense."""

import re

WORD = re.compile(r"[$\w]+(?:['’.,-]\w+)*%?")
_NEGATION = r"""not|no|never|nothing|nobody|none|neither|nor|nowhere|cannot|without|hardly|barely
|scarcely|\w+n['’]t|(?:do|does|did|is|are|was|were|has|have|had|would|could|should|ca|wo|ai)nt
|den(?:y|ies|ied)|refus\w+|reject\w*|doubt\w*|false(?:ly)?|untrue|wrong|myth|nonsense"""
_CONDITION = r"""if|unless|whether|until|except|suppos\w+|assum\w+|imagin\w+|provided|otherwise
|as\ long\ as|when(?:ever)?|maybe|perhaps|probably|possibly|allegedly|apparently"""
# "I think" and "let me tell you" put words in nobody else's mouth.
_ATTRIBUTION = r"""(?<!\bI\ )(?<!\bme\ )(?<!\bI['’]ll\ )(?<!\bI\ will\ )(?:say|tell|think|believe)
|says|said|saying|tells|told|telling|thinks|thought|believe[sd]|claim\w*|argu(?:e[sd]?|ing)
|suggest\w*|accus\w+|alleg\w+|according|quot\w+|wrote|writes|pretend\w*|insist\w*|notion|heard?"""
# Whose scope is unclear without a parser, so a quote takes in all of its sentence's.
_QUALIFIER = re.compile(rf"\b(?:{_NEGATION}|{_CONDITION}|{_ATTRIBUTION})\b", re.I | re.X)
_NEGATIVE = re.compile(rf"\b(?:{_NEGATION})\b", re.I | re.X)
_SUBJECT = r"(?:I|we|you|he|she|it|they|that|this|there|what|why|how|if|when|let)\b"
_JOINING = r"(?:and|but|so|because|or)\s+"
# What lies between two clauses. A comma may be in a list, so what follows it must open a clause.
_BREAK = re.compile(
    rf"""[.?!…;:]["”'’]*\s+(?<!\b[A-Z]\.\s)(?<!\b[MD][rs]\.\s)(?<!Mrs\.\s)
    |\s*(?:—|–|--|\s-\s)\s*
    |,["”'’]?\s+(?=(?:but|because)\b|(?:{_JOINING}|\w+(?<!and)\s+(?=you\b))?{_SUBJECT})
    |\s+(?={_JOINING}(?!that\b){_SUBJECT})""",
    re.I | re.X,
)
# A sentence this short is quoted whole.
_SHORT_WORDS = 12
_LEAD_IN = re.compile(
    r"""(?:(?:and|but|so(?!\ (?:many|much|far|long|do|does|did|is|sad))|because(?!\ of)|uh|um
    |(?:well|now|look|oh|yeah|listen|you\ know|I\ mean|first\ of\ all|by\ the\ way)(?=,))
    (?:,?\s+|\s*[—–-]+\s*))*""",
    re.I | re.X,
)
_QUOTED = re.compile(r'“[^”]*”|"[^"]*"')
# It would point at something that the reader cannot see.
_DANGLING = re.compile(
    r"(?:he|she|it|they|him|them|which|(?:this|that|these|those)(?=['’]|\s+(?:is|are|was|were"
    r"|will|would|has|have|means)\b))\b",
    re.I,
)


def whole_phrase(text: str, start: int, end: int) -> tuple[int, int]:
    """The bounds of the shortest fair quote from `text` that has the given words' clauses."""
    if len(WORD.findall(text)) <= _SHORT_WORDS:
        start, end = 0, len(text)
    for qualifier in _QUALIFIER.finditer(text):
        start, end = min(start, qualifier.start()), max(end, qualifier.end())
    breaks = [each.span() for each in _BREAK.finditer(text)]
    quotations = [each.span() for each in _QUOTED.finditer(text)]
    breaks = [(a, b) for a, b in breaks if not any(x < a and b < y for x, y in quotations)]
    start = max((b for _, b in breaks if b <= start), default=0)
    # A clause such as "he said" or "if he wins" is half a thought without the next one.
    end = min((a for a, _ in breaks if a >= end and not _is_open(text[start:a])), default=len(text))
    if word := WORD.search(text, start, end):
        start = word.start() - (text[word.start() - 1 : word.start()] in ('"', "“"))
    lead_in = _LEAD_IN.match(text, start, end)
    if lead_in and WORD.search(text, lead_in.end(), end):
        start = lead_in.end()
    closing = re.compile(r"""[.?!,]?["”]|[?!]""").match(text, end)
    return start, closing.end() if closing else start + len(text[start:end].rstrip(" .,;:-—–"))


def _is_open(phrase: str) -> bool:
    words = WORD.findall(phrase)
    clauses = [each for each in _BREAK.split(phrase) if WORD.search(each)]
    if len(words) < 4:
        return True
    opening = _LEAD_IN.sub("", clauses[-1], count=1)
    conditional = re.match(r"(?:if|when|unless|while|since|after|once)\b", opening, re.I)
    return bool(conditional or _QUALIFIER.fullmatch(words[-1]) or len(WORD.findall(opening)) < 2)


def drops_negation(text: str, start: int) -> bool:
    """Whether a negation comes before these words in their clause."""
    opening = max((each.end() for each in _BREAK.finditer(text) if each.end() <= start), default=0)
    return bool(_NEGATIVE.search(text, opening, start))


def stands_alone(phrase: str) -> bool:
    """Whether it can be given as a claim, away from what was said before it."""
    return len(WORD.findall(phrase)) >= 3 and not _DANGLING.match(phrase)
