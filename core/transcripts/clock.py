"""Times from the start of a recording."""

import re
import unicodedata

CLOCK = r"\d{1,3}(?::\d\d){1,2}(?:[.,]\d{1,6})?"


def seconds(text: str) -> float | None:
    """Reads `01:02:03,5`, `02:03` or `123.5`. Anything else is no time."""
    text = unicodedata.normalize("NFKC", text).strip("[]() s")
    if not re.fullmatch(rf"{CLOCK}|\d{{1,10}}(?:[.,]\d+)?(?:[eE][-+]?\d\d?)?", text):
        return None
    parts = reversed(text.replace(",", ".").split(":"))
    return round(sum(float(part) * 60.0**power for power, part in enumerate(parts)), 3)
