"""Messages written after each service's documentation. None came from the service itself."""

import json

import pytest

from debatewatch.core.errors import DebatewatchError
from debatewatch.core.transcripts.feeds import read_lines
from debatewatch.core.transcripts.segmenter import segment
from debatewatch.core.transcripts.vendors import vendor_fragments
from tests.core.transcripts.support import opened, sentences

WORDS = [("Rents", 1, 0), ("rose.", 2, 0), ("Yes.", 3, 0), ("So?", 5, 1)]
TIMED = [("Rents rose.", 1, 2.5), ("Yes.", 3, 3.5), ("So?", 5, 5.5)]
TEXT = "Rents rose. Yes. So?"


def bare(word):
    return word.lower().strip(".?")


DEEPGRAM = {
    "transcript": TEXT,
    "words": [
        {"word": bare(w), "punctuated_word": w, "start": t, "end": t + 0.5, "speaker": who}
        for w, t, who in WORDS
    ],
}
ASSEMBLY = [
    {"text": w, "start": 1000 * t, "end": 1000 * t + 500, "speaker": "AB"[who]}
    for w, t, who in WORDS
]
PLAIN = [word | {"text": bare(word["text"])} for word in ASSEMBLY]
AWS = [
    (kind, text, t, t + 0.5, who)
    for w, t, who in WORDS
    for kind, text in [("pronunciation", w.strip(".?")), ("punctuation", w[-1].strip("s"))]
    if text
]
TURN = {"type": "Turn", "turn_order": 0, "end_of_turn": True, "turn_is_formatted": False}
FEEDS = {
    "deepgram": [{"metadata": {}, "results": {"channels": [{"alternatives": [DEEPGRAM]}]}}],
    "deepgram stream": [
        {"type": "SpeechStarted", "channel": [0], "timestamp": 1},
        {"is_final": False, "channel": {"alternatives": [{"transcript": "Rants", "words": []}]}},
        {"is_final": True, "channel": {"alternatives": [{"transcript": "", "words": []}]}},
        {"is_final": True, "start": 1, "channel": {"alternatives": [DEEPGRAM]}},
        {"type": "Metadata", "duration": 6},
    ],
    "assemblyai": [{"status": "completed", "text": TEXT, "words": ASSEMBLY, "utterances": None}],
    "assemblyai stream": [
        {"type": "Begin", "id": "a"},
        TURN | {"end_of_turn": False, "transcript": "rents", "words": PLAIN[:1]},
        TURN | {"transcript": "rents rose yes so", "words": PLAIN},
        TURN | {"transcript": TEXT, "words": PLAIN, "turn_is_formatted": True},
        {"type": "Termination"},
    ],
    "aws": [
        {
            "results": {
                "items": [
                    {"type": kind, "alternatives": [{"content": text}]}
                    | ({} if kind == "punctuation" else {"start_time": str(a), "end_time": str(b)})
                    | {"speaker_label": f"spk_{who}"}
                    for kind, text, a, b, who in AWS
                ]
            }
        }
    ],
    "aws stream": [
        {"Transcript": {"Results": [{"IsPartial": partial, "Alternatives": [{"Items": items}]}]}}
        for partial in (True, False)
        for items in [
            [
                {"Type": kind, "Content": text, "StartTime": a, "EndTime": b, "Speaker": str(who)}
                for kind, text, a, b, who in AWS
            ]
        ]
    ],
    "whisperx": [
        {
            "segments": [
                {"text": " Rents rose. Yes.", "start": 1, "end": 3.5, "speaker": "SPEAKER_00"}
                | {"words": DEEPGRAM["words"][:3]},
                {"text": " So?", "start": 5, "end": 5.5, "speaker": "SPEAKER_01"},
            ]
        }
    ],
    "whisper.cpp": [
        {
            "transcription": [
                {"text": text, "offsets": {"from": a, "to": b}, "speaker": who}
                for text, a, b, who in [
                    (" Rents ro", 1000, 2200, "0"),
                    ("se.", 2200, 2500, "0"),
                    (" Yes.", 3000, 3500, "0"),
                    (" So?", 5000, 5500, "1"),
                ]
            ]
        }
    ],
}


@pytest.mark.parametrize("service", FEEDS)
def test_a_service_reads_alike_from_a_file_and_from_a_pipe(service):
    lines = ["INFO: connected", *map(json.dumps, FEEDS[service])]
    spread = "\n".join(json.dumps(message, indent=2) for message in FEEDS[service])
    piped = segment(read_lines(lines, lines[:2], {}, lambda error, line: None))
    listed = json.dumps(FEEDS[service])
    for found in (*map(sentences, ("\n".join(lines), spread, listed)), list(piped)):
        assert [(each.text, each.start, each.end) for each in found] == TIMED
        assert found[0].speaker == found[1].speaker != found[2].speaker


def test_turns_that_are_never_formatted_are_all_kept():
    turns = [
        TURN | {"turn_order": n, "transcript": w["text"], "words": [w]} for n, w in enumerate(PLAIN)
    ]
    found = sentences("\n".join(map(json.dumps, turns)))
    assert [each.text for each in found] == ["rents rose yes", "so"]


def test_youtube_names_its_speakers_in_the_text():
    events = [
        {"tStartMs": 0, "dDurationMs": 9000},
        {"tStartMs": 500, "segs": [{"utf8": ">> ROE: Rents\nro"}, {"utf8": "se."}]},
        {"tStartMs": 900, "aAppend": 1, "segs": [{"utf8": "\n"}]},
        {"tStartMs": 3000, "segs": [{"utf8": ">>"}, {"utf8": " So?", "tOffsetMs": 200}]},
    ]
    found = sentences(json.dumps({"events": events}))
    assert [(each.speaker, each.text) for each in found] == [("ROE", "Rents rose."), (None, "So?")]


def test_a_log_line_is_reported():
    transcript = opened('Loading the model\n{"speaker": "Roe", "text": "Yes."}')
    assert [(s.speaker, s.text) for s in transcript.sentences()] == [("ROE", "Yes.")]
    assert [doubt.line for doubt in transcript.doubts] == [1]


def test_other_messages_are_not_claimed_and_damaged_ones_are_refused():
    assert vendor_fragments({"text": "Yes.", "start": 1, "type": "speech"}) is None
    with pytest.raises(DebatewatchError, match="'alternatives' is missing"):
        vendor_fragments({"results": {"items": [{"type": "pronunciation"}]}})
