"""Settles who is who from a whole transcript, which a live feed cannot wait for."""

import collections
import difflib
import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import more_itertools

from debatewatch.core.records import Fragment, Role, Sentence
from debatewatch.core.transcripts.findings import ReadingError
from debatewatch.core.transcripts.names import names_nobody, parse_name
from debatewatch.core.transcripts.segmenter import Segmenter
from debatewatch.core.transcripts.speakers import Cast, Roster

_MOST_COMPARED = 60


class Person(NamedTuple):
    """`labels` are the transcript's own spellings."""

    speaker: str
    name: str
    role: Role
    labels: tuple[str, ...]
    sentences: int
    words: int


def settled(fragments: Sequence[Fragment], cast: Cast) -> Cast:
    """The cast with every label and role, so that a replay names people as an analysis does."""
    labels = dict.fromkeys(itertools.chain(cast.labels, _labels(fragments)))
    cast = cast.model_copy(update={"labels": tuple(labels)})
    roster = Roster(cast)
    speakers = {speaker.id: speaker.role for speaker in map(roster.identify, _labels(fragments))}
    segmenter = Segmenter(roster)
    if None in speakers.values():
        collections.deque(segmenter.sentences(fragments), maxlen=0)
    shown = segmenter.conduct.final_roles()
    inferred = {speaker: role for speaker, role in shown.items() if speakers[speaker] is None}
    return cast.model_copy(update={"roles": inferred | cast.roles, "settled": True})


def check_named(told: Cast, casts: Sequence[Cast]) -> None:
    """A role for someone who never speaks is a slip, and would leave the real person flagged."""
    rosters = [Roster(cast) for cast in casts]
    for name in (*told.moderators, *told.roles):
        if not any(roster.find(name) for roster in rosters):
            ids = {
                r.identify(label).id
                for r, c in zip(rosters, casts, strict=True)
                for label in c.labels
            }
            known = ", ".join(sorted(filter(None, ids))[:_MOST_COMPARED]) or "none are named"
            raise ReadingError(f"no speaker is named {name!r}. The speakers: {known}.")


def _labels(fragments: Iterable[Fragment]) -> list[str]:
    labels = dict.fromkeys(fragment.speaker for fragment in fragments)
    return [label for label in labels if label and not names_nobody(label)]


def people_in(
    fragments: Iterable[Fragment], cast: Cast, sentences: Iterable[Sentence]
) -> list[Person]:
    """Everyone who is named and says something, in order of appearance."""
    roster, labels = Roster(cast), collections.defaultdict(list)
    for label in _labels(fragments):
        labels[roster.identify(label).id].append(label)
    return [
        Person(
            speaker,
            said[0].name or speaker,
            said[0].role,
            tuple(labels[speaker]),
            len(said),
            sum(len(each.text.split()) for each in said),
        )
        for speaker, said in more_itertools.map_reduce(sentences, lambda s: s.speaker).items()
        if speaker
    ]


def doubts_about(people: Sequence[Person], cast: Cast) -> Iterator[tuple[str, str]]:
    """Each label that was, or perhaps should be, taken for another's, with what to say of it."""
    compared = sorted(people, key=lambda person: -person.words)[:_MOST_COMPARED]
    renamed = Roster(cast.model_copy(update={"renames": {}}))
    corrected = {renamed.find(old) for old in cast.renames}
    roster = Roster(cast)
    for old in cast.renames:
        if roster.find(old) is None:
            yield old, f"No speaker is named {old!r}, so that correction changes nothing."
    for person in compared:
        whole = parse_name(person.name)
        for label in person.labels:
            if renamed.find(label) in corrected:
                continue
            name = parse_name(label)
            sharing = [each.name for each in compared if parse_name(each.name).key == name.key]
            if name.key != whole.key:
                yield label, f"{label!r} is taken to be short for {person.name!r}."
            elif len(name.given) > 2 and name.given.split()[0] not in whole.full.split():
                yield label, f"{label!r} is taken to be {person.name!r}."
            elif len(sharing) > 1 and not (name.given or name.honorific):
                yield (
                    label,
                    f"{label!r} could be {' or '.join(sharing)}, and is given to the first.",
                )
    for one, other in itertools.combinations(compared, 2):
        if look_alike(one.name, other.name):
            yield other.labels[0], f"{other.name} and {one.name} look like one person."


def look_alike(one: str, other: str) -> bool:
    """Whether two names are probably spellings of one person's."""
    first, second = parse_name(one), parse_name(other)
    if any(character.isdigit() for character in one + other) or first.key == second.key:
        return False
    if first.abbreviates(second) or second.abbreviates(first):
        return True
    if first.key == second.given.upper() or second.key == first.given.upper():
        return not (first.given and second.given)
    alike = difflib.SequenceMatcher(None, first.key, second.key).ratio() >= 0.8
    return (
        alike
        and " " not in first.key
        and first.key[0] == second.key[0]
        and first.agrees_with(second)
    )
