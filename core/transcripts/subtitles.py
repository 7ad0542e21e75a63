"""Caption formats that are read only whole: ASS, SSA, SAMI, TTML and YouTube's XML."""

import html
import re
from collections.abc import Iterator

from lxml import etree

from debatewatch.core.transcripts.captions import Cue
from debatewatch.core.transcripts.clock import seconds
from debatewatch.core.transcripts.findings import ReadingError

_SCRIPTS = {"ass": re.compile(r"\s*\[Script Info\]"), "sami": re.compile(r"\s*<SAMI", re.I)}
_XML = re.compile(r"\s*(?:<[?!][^>]*>\s*)*<(?:\w+:)?(tt|timedtext|transcript)[\s>]")


def _rows(text: str) -> list[str]:
    return [" ".join(row.split()) for row in text.split("\n") if row.strip()]


def _script_cues(text: str, kind: str) -> list[Cue]:
    import pysubs2

    ssa = kind == "ass" and not re.search(r"(?i)v4\.00\+|V4\+ Styles", text) and "Marked" in text
    try:
        events = pysubs2.SSAFile.from_string(text, "ssa" if ssa else kind).get_text_events()
    except (pysubs2.Pysubs2Error, ValueError, LookupError) as error:
        raise ReadingError(f"its subtitles are damaged ({error}). Save them as SRT.") from None
    events = sorted(events, key=lambda event: event.start)
    named = any(event.name.strip() for event in events)
    return [
        Cue(
            number,
            max(0, event.start) / 1000,
            max(0, event.end) / 1000,
            _rows(event.plaintext),
            event.name.strip() or ("unknown" if named else None),
        )
        for number, event in enumerate(events, start=1)
    ]


def _attributes(element: etree._Element) -> dict[str, str]:
    return {str(name).rpartition("}")[2]: str(value) for name, value in element.attrib.items()}


def _words(element: etree._Element) -> str:
    parts = [re.sub(r"\s", " ", element.text or "")]
    for child in element:
        name = etree.QName(child).localname if isinstance(child.tag, str) else "metadata"
        parts.append("\n" if name == "br" else "" if name == "metadata" else _words(child))
        parts.append(re.sub(r"\s", " ", child.tail or ""))
    return "".join(parts)


def _ttml_cues(root: etree._Element) -> Iterator[Cue]:
    """pysubs2 would drop speakers and nested divisions, and refuse `dur`, frames and ticks."""
    settings = _attributes(root)
    rates = {
        "t": seconds(settings.get("tickRate", "")),
        "f": seconds(settings.get("frameRate", "30")),
    }
    agents = {
        _attributes(agent).get("id"): " ".join((agent.findtext("{*}name") or "").split())
        for agent in root.iter("{*}agent")
    }

    def time(text: str) -> float:
        if text[-1:] in rates:
            return (seconds(text[:-1]) or 0) / (rates[text[-1]] or 1)
        return seconds(text) or 0

    for paragraph in root.iterfind("{*}body//{*}p"):
        own, *outer = map(_attributes, (paragraph, *paragraph.iterancestors()))
        offset = sum(time(each.get("begin", "")) for each in outer)
        start = offset + time(own.get("begin", ""))
        end = offset + time(own["end"]) if "end" in own else start + time(own.get("dur", ""))
        agent = next((each["agent"] for each in (own, *outer) if "agent" in each), None)
        voice = agents.get(agent) or agent
        yield Cue(
            paragraph.sourceline or 0,
            round(start, 3),
            round(end, 3),
            _rows(_words(paragraph)),
            voice,
        )


def _youtube_cues(root: etree._Element) -> Iterator[Cue]:
    """`<text start dur>` is in seconds and escaped twice. `<p t d>` is in milliseconds."""
    for element in root.iter("text", "p"):
        start, length = (
            (seconds(element.get(name, "")) or 0) + (seconds(element.get(short, "")) or 0) / 1000
            for name, short in (("start", "t"), ("dur", "d"))
        )
        rows = _rows(html.unescape(_words(element)))
        yield Cue(element.sourceline or 0, start, round(start + length, 3), rows)


def subtitle_cues(text: str) -> list[Cue] | None:
    """`None` if the text is in none of these formats."""
    for kind, opening in _SCRIPTS.items():
        if opening.match(text):
            return _script_cues(text, kind)
    if not (xml := _XML.match(text)):
        return None
    parser = etree.XMLParser(resolve_entities=False, no_network=True, encoding="utf-8")
    try:
        root = etree.fromstring(text.lstrip().encode(), parser)
    except etree.XMLSyntaxError as error:
        raise ReadingError(f"line {error.lineno} is not valid XML ({error.msg}).") from None
    return list(_ttml_cues(root) if xml[1] == "tt" else _youtube_cues(root))
