"""Each speech-to-text service's JSON as fragments, for files and live feeds alike."""

import itertools
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import more_itertools
from pydantic import ValidationError

from debatewatch.core.errors import describe
from debatewatch.core.records import Fragment
from debatewatch.core.transcripts.findings import ReadingError

Json = dict[str, Any]
_NO_SPEECH = (
    *("Metadata", "SpeechStarted", "UtteranceEnd", "Connected"),  # Deepgram's
    *("Begin", "Termination", "SessionBegins", "SessionInformation", "SessionTerminated"),
)
_LONGEST_RUN = 25


class _Word(NamedTuple):
    """One or more words. A `glued` one is punctuation, or the rest of the word before."""

    text: str
    start: Any = None
    end: Any = None
    speaker: object = None
    glued: bool = False


def _milli(value: Any) -> float | None:
    return None if value is None else float(value) / 1000


def _glued(words: Iterable[_Word]) -> Iterator[_Word]:
    for first, *rest in more_itertools.split_before(words, lambda word: not word.glued):
        text = "".join([first.text, *(word.text for word in rest)]).strip()
        end = next((word.end for word in reversed(rest) if word.end is not None), first.end)
        yield first._replace(text=text, end=end)


def _fragments(words: Iterable[_Word]) -> list[Fragment]:
    """A fragment ends wherever a sentence may, so that each sentence has its own times."""

    def ends(word: _Word, following: _Word) -> bool:
        stopped = word.text.rstrip("\"'”’)").endswith((".", "?", "!", "…"))
        return stopped or word.speaker != following.speaker or " " in word.text + following.text

    fragments = []
    for run in more_itertools.split_when((word for word in _glued(words) if word.text), ends):
        # Speech with no punctuation may be cut at any word.
        for piece in [run] if len(run) <= _LONGEST_RUN else [[word] for word in run]:
            speaker = (
                None if piece[0].speaker in (None, "") else str(piece[0].speaker).removesuffix(".0")
            )
            text = " ".join(word.text for word in piece)
            fragments.append(
                Fragment(text=text, speaker=speaker, start=piece[0].start, end=piece[-1].end)
            )
    return fragments


def _deepgram(
    passage: Json, start: Any = None, end: Any = None, voice: object = None
) -> list[_Word]:
    voice = passage.get("speaker", voice)
    return [
        _Word(
            word.get("punctuated_word") or word["word"],
            word.get("start", start),
            word.get("end", end),
            word.get("speaker", voice),
        )
        for word in passage.get("words") or ()
    ] or [_Word(passage["transcript"], passage.get("start", start), passage.get("end", end), voice)]


def _deepgram_file(results: Json) -> list[_Word]:
    """Each channel has speakers of its own, numbered from 0."""
    channels = results["channels"]
    passages = [(each.get("channel", 0), each) for each in results.get("utterances") or ()] or [
        (number, channel["alternatives"][0]) for number, channel in enumerate(channels)
    ]
    words = [
        word._replace(speaker=f"{channel}-{word.speaker or 0}") if len(channels) > 1 else word
        for channel, passage in passages
        for word in _deepgram(passage)
    ]
    if len(channels) == 1:
        return words
    sentences = more_itertools.split_when(
        words, lambda word, after: word.speaker != after.speaker or word.text.endswith((".", "?"))
    )
    return list(itertools.chain(*sorted(sentences, key=lambda run: run[0].start or 0)))


def _assembly(passage: Json, text: str = "text") -> list[_Word]:
    """A stream's formatted text has the punctuation that its words may lack."""
    speaker = passage.get("speaker") or passage.get("speaker_label")
    words = [
        _Word(
            word["text"], _milli(word["start"]), _milli(word["end"]), word.get("speaker") or speaker
        )
        for word in passage.get("words") or ()
    ]
    spelt = (passage.get(text) or "").split()
    if len(spelt) == len(words):
        return [word._replace(text=each) for word, each in zip(words, spelt, strict=True)]
    if words and (not spelt or len({word.speaker for word in words}) > 1):
        return words
    if words:
        return [_Word(" ".join(spelt), words[0].start, words[-1].end, words[0].speaker)]
    start, end = (_milli(passage.get(key, passage.get(f"audio_{key}"))) for key in ("start", "end"))
    return [_Word(" ".join(spelt), start, end, speaker)]


def _aws_file(results: Json) -> Iterator[_Word]:
    """Older jobs name speakers only in a list of their own, by each word's time."""
    segments = (results.get("speaker_labels") or {}).get("segments", ())
    speakers = {
        item["start_time"]: each["speaker_label"] for each in segments for item in each["items"]
    }
    for item in results["items"]:
        start, text = item.get("start_time"), item["alternatives"][0]["content"]
        speaker = item.get("speaker_label") or speakers.get(start) or item.get("channel_label")
        yield _Word(text, start, item.get("end_time"), speaker, item["type"] == "punctuation")


def _aws_stream(results: list[Json]) -> Iterator[_Word]:
    for result in results:
        for item in () if result["IsPartial"] else result["Alternatives"][0]["Items"]:
            speaker = item.get("Speaker", result.get("ChannelId"))
            glued = item["Type"] == "punctuation"
            yield _Word(item["Content"], item["StartTime"], item["EndTime"], speaker, glued)


def _whisper(segments: list[Json]) -> Iterator[_Word]:
    """A segment's own speaker is steadier than those of its words."""
    for segment in segments:
        start, end, speaker = (segment.get(key) for key in ("start", "end", "speaker"))
        spelt, timed = segment["text"].split(), segment.get("words") or ()
        if len(spelt) != len(timed):
            yield _Word(segment["text"], start, end, speaker)
            continue
        for index, (text, word) in enumerate(zip(spelt, timed, strict=True)):
            # WhisperX cannot time numerals.
            start = word.get("start", start) if index else start
            until = end if index == len(spelt) - 1 else word.get("end", start)
            yield _Word(text, start, until, speaker)


def _whisper_cpp(segments: list[Json]) -> Iterator[_Word]:
    """Cut to a short length, a segment may be a part of a word, and then opens with no space."""
    spaced = sum(each["text"].startswith(" ") for each in segments) > len(segments) / 2
    for each in segments:
        start, end = _milli(each["offsets"]["from"]), _milli(each["offsets"]["to"])
        glued = spaced and " " not in each["text"]
        yield _Word(each["text"], start, end, each.get("speaker"), glued)


def _youtube(events: list[Json]) -> Iterator[_Word]:
    for event in events:
        previous = " "
        for part in event.get("segs", ()):
            text, start = part["utf8"], event["tStartMs"] + part.get("tOffsetMs", 0)
            end = max(start, event["tStartMs"] + event.get("dDurationMs", 0))
            glued = not (text[:1].isspace() or previous[-1:].isspace() or "tOffsetMs" in part)
            yield _Word(text.replace("\n", " "), _milli(start), _milli(end), glued=glued)
            previous = text


def _words(message: Any) -> Iterable[_Word] | None:
    match message:
        case {"channel": {"alternatives": [best, *_]}}:
            start = message.get("start")
            end = None if start is None else start + message.get("duration", 0)
            index, channels = message.get("channel_index") or (0, 1)
            voice = f"{index}-0" if channels > 1 else None
            return _deepgram(best, start, end, voice) if message.get("is_final", True) else ()
        case {"type": "TurnInfo", "event": event}:
            times = message.get("audio_window_start"), message.get("audio_window_end")
            return [_Word(message["transcript"], *times)] if event == "EndOfTurn" else ()
        case {"results": {"channels": list()} as results}:
            return _deepgram_file(results)
        case {"results": {"items": list()} as results}:
            return _aws_file(results)
        case {"Transcript": {"Results": list(results)}}:
            return _aws_stream(results)
        case {"TranscriptEvent": event}:
            return _words(event)
        case {"turn_order": _, "end_of_turn": final}:
            return _assembly(message, "transcript") if final else ()
        case {"message_type": "FinalTranscript" | "PartialTranscript" as kind}:
            return _assembly(message) if kind == "FinalTranscript" else ()
        case {"type": kind} | {"message_type": kind} if kind in _NO_SPEECH:
            return ()
        case {"status": "completed", "text": _} | {"audio_url": _, "text": str()}:
            passages = message.get("utterances") or [message]
            return [word for passage in passages for word in _assembly(passage)]
        case {"transcription": [{"offsets": _}, *_] as segments}:
            return _whisper_cpp(segments)
        case {"events": list(events)} if any("tStartMs" in event for event in events[:5]):
            return _youtube(events)
        case {"segments": [{"text": _, "words": list()}, *_] as segments}:
            return _whisper(segments)
    return None


def vendor_fragments(message: object) -> list[Fragment] | None:
    """`None` if no known service sent the message. Interim results and metadata give nothing."""
    try:
        words = _words(message)
        return None if words is None else _fragments(words)
    except ValidationError as error:
        cause = describe(error)
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error)
    raise ReadingError(f"it looks like a speech-to-text result, but is damaged ({cause}).")


def turn_of(message: object) -> tuple[int, bool] | None:
    """The number of a turn that AssemblyAI has ended, and whether this is its formatted text.

    When asked to format, the service sends each ended turn twice. The second replaces the first.
    """
    match message:
        case {"turn_order": int(order), "end_of_turn": True, **others}:
            return order, bool(others.get("turn_is_formatted"))
    return None
