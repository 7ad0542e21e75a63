"""The part of a web page that holds the transcript."""

import collections

from bs4 import Tag

from debatewatch.core.html_text import blocks_of, lines_of, parse_page
from debatewatch.core.transcripts.findings import Findings
from debatewatch.core.transcripts.habits import SENTENCE_END, Habits, Place


def _turn_openings(page: Tag) -> list[Tag]:
    """The elements in which turns open. A menu's `Share: Mail` and a linked headline are none."""
    blocks, habits = list(blocks_of(page)), Habits()
    for text, _ in blocks:
        habits.observe(text)
    openings: list[Tag] = []
    for text, element in blocks:
        stamp = habits.stamp(text)
        label = next(iter(habits.candidates((stamp.rest if stamp else text).lstrip("> "))), None)
        if label is None or label.is_heading:
            continue
        link = element if element.name == "a" else element.find_parent("a")
        if link and label.speech and label.speech in " ".join(link.get_text().split()):
            continue
        spoken = habits.sightings(label.key) > 1 or SENTENCE_END.search(label.speech)
        verdict = habits.judge(label, Place(text[0] == ">", not openings, bool(openings)))
        if verdict.is_label and (spoken or not label.speech):
            openings.append(element)
    return openings


def _has_twin(element: Tag) -> bool:
    """Whether it is one of several like parts, of which a later one may go on with a turn."""
    later = element.find_next_siblings(element.name)
    return element.has_attr("class") and any(tag.get("class") == element["class"] for tag in later)


def page_lines(html: str, findings: Findings) -> list[str]:
    """The lines of the smallest part of a page that holds every turn."""
    page = parse_page(html)
    everything, openings = lines_of(page), _turn_openings(page)
    if len(openings) < 2:
        return everything
    turns = collections.Counter(id(tag) for each in openings for tag in (each, *each.parents))
    part = next(tag for tag in openings[0].parents if turns[id(tag)] == len(openings))
    if part.parent and _has_twin(part):
        part = part.parent
    children = part.find_all(recursive=False)
    largest = max(children, key=lambda child: turns[id(child)])
    if turns[id(largest)] > 1:
        # Beside the parts that hold the turns are boxes of other kinds: adverts, links, comments.
        for child in children:
            unlike = child.get("class") != largest.get("class") or child.name != largest.name
            if not turns[id(child)] and unlike and child.name not in ("p", "br"):
                child.decompose()
    lines = lines_of(part)
    findings.left_out_words += len(" ".join(everything).split()) - len(" ".join(lines).split())
    return lines
