"""The sound of a stretch of a debate, for the player beside a flag."""

import tempfile

from pydantic import Field, ValidationError
from starlette.background import BackgroundTask
from starlette.requests import Request
from starlette.responses import FileResponse, PlainTextResponse, Response
from starlette.routing import Route

from debatewatch.core.errors import DebatewatchError, describe
from debatewatch.core.recordings.sound import to_wav
from debatewatch.core.records import Record
from debatewatch.dashboard.services import store
from debatewatch.streams.store.sound import KeptSound

# Word times are a little off, and an editor has to hear who begins.
_MARGIN = 1.0
_HEADERS = {"Cache-Control": "no-store", "Cross-Origin-Resource-Policy": "same-origin"}


class _Stretch(Record):
    debate: str
    start: float = Field(ge=0)
    end: float = Field(ge=0)


def _sound(request: Request) -> Response:
    try:
        asked = _Stretch.model_validate(dict(request.query_params))
        kept = KeptSound(store(), asked.debate)
        samples = kept.excerpt(max(0, asked.start - _MARGIN), asked.end + _MARGIN)
    except ValidationError as error:
        return PlainTextResponse(describe(error), 400)
    except DebatewatchError as error:
        return PlainTextResponse(str(error), 409)
    if not len(samples):
        return PlainTextResponse("No sound is kept for that time.", 404)
    # Players ask for ranges of bytes, which Starlette serves only from a file.
    file = tempfile.NamedTemporaryFile()  # noqa: SIM115
    file.write(to_wav(samples))
    file.flush()
    return FileResponse(file.name, 200, _HEADERS, "audio/wav", BackgroundTask(file.close))


ROUTES = [Route("/desk/sound.wav", _sound)]
