"""A language model behind an OpenAI-compatible chat endpoint."""

import asyncio
import textwrap
import urllib.parse
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import openai
from pydantic import BaseModel, Field, ValidationError

from debatewatch.core.errors import DebatewatchError

_RETRIES = 2


class EndpointError(DebatewatchError):
    """The endpoint is down, slow or refusing."""


class Reply(NamedTuple):
    text: str
    tokens_in: int
    tokens_out: int


class _Message(BaseModel):
    content: str | None = None


class _Choice(BaseModel):
    message: _Message


class _Usage(BaseModel):
    prompt_tokens: int = 0
    completion_tokens: int = 0


class _Completion(BaseModel):
    """The client takes whatever a server sends on trust."""

    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None


@dataclass(frozen=True)
class Endpoint:
    """`url` is the API's base, which usually ends in /v1. `seconds` covers a call's retries too."""

    url: str
    model: str
    key: str = field(default="", repr=False)
    seconds: float = 120

    def __post_init__(self) -> None:
        try:
            parts = urllib.parse.urlsplit(self.url)
            usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            usable = False
        if not usable or parts.username or parts.query or not self.url.isprintable():
            raise DebatewatchError(
                "Give the endpoint as its base address, such as http://127.0.0.1:8080/v1, and any "
                "key in DEBATEWATCH_LLM_KEY."
            )
        if not (self.key.strip().isascii() and self.key.strip().isprintable()):
            raise DebatewatchError("DEBATEWATCH_LLM_KEY has a character that no key has.")

    def _failure(self, cause: str) -> EndpointError:
        # Some servers repeat the key that they refuse.
        cause = cause.replace(self.key.strip(), "[key]") if self.key.strip() else cause
        said = textwrap.shorten("".join(c if c.isprintable() else " " for c in cause[:2000]), 400)
        return EndpointError(f"{self.model} at {self.url} {said}")

    async def ask(self, messages: list[Any], schema: dict[str, Any] | None = None) -> Reply:
        """It sets no temperature and no limit on tokens, since newer models refuse both."""
        shape: Any = {"name": "answer", "strict": True, "schema": schema}
        client = openai.AsyncOpenAI(
            base_url=self.url,
            # Given none, the client would send the user's OPENAI_API_KEY to this server.
            api_key=self.key.strip() or "none",
            default_headers={"OpenAI-Organization": openai.omit, "OpenAI-Project": openai.omit},  # type: ignore[dict-item]
            max_retries=_RETRIES,
            timeout=None,
            # Text goes to the address that the user named, and to no other.
            http_client=openai.DefaultAsyncHttpxClient(follow_redirects=False),
        )
        try:
            async with client, asyncio.timeout(self.seconds):
                response = await client.chat.completions.with_raw_response.create(
                    model=self.model,
                    messages=messages,
                    response_format=(
                        {"type": "json_schema", "json_schema": shape} if schema else openai.omit
                    ),
                )
            completion = _Completion.model_validate_json(response.content)
        except TimeoutError:
            raise self._failure(f"gave no answer in {self.seconds:g} seconds.") from None
        except openai.APIStatusError as error:
            said = error.body.get("message") if isinstance(error.body, dict) else None
            raise self._failure(f"answered {error.status_code}: {said or error.body}") from None
        except openai.OpenAIError as error:
            raise self._failure(f"could not be reached: {error.__cause__ or error}") from None
        except ValidationError:
            raise self._failure("sent no chat completion. Does its address end in /v1?") from None
        usage = completion.usage or _Usage()
        text = completion.choices[0].message.content or ""
        return Reply(text, usage.prompt_tokens, usage.completion_tokens)

    def __call__(self, prompt: str) -> str:
        return asyncio.run(self.ask([{"role": "user", "content": prompt}])).text
