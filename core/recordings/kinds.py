"""Tells a recording from a transcript, without reading either."""

import filetype

ENDINGS = tuple(
    """.wav .mp3 .m4a .aac .flac .ogg .oga .opus .wma .aif .aiff .caf .amr .ac3 .mka .mp4 .m4v .mov
    .mkv .webm .avi .wmv .flv .mpg .mpeg .ts .mts .m2ts .mxf .ogv .3gp""".split()
)
# Refused as recordings are, rather than read as speech.
_PLAYLISTS = (b"#EXTM3U", b"ffconcat version")
_HEAD_BYTES = 8192


def is_recording(name: str, head: bytes) -> bool:
    """`head` is the file's content, or the start of it."""
    head = head[:_HEAD_BYTES]
    if head.startswith(_PLAYLISTS):
        return True
    # Some signatures are a few letters, such as ID3, with which a text may begin.
    if b"\0" not in head:
        return False
    if kind := filetype.guess(head):
        return bool(kind.mime.startswith(("audio/", "video/")))
    return name.lower().endswith(ENDINGS)
