"""A language model behind an OpenAI-compatible chat endpoint."""

from dataclasses import dataclass, field
from typing import Any

import requests
from requests.adapters import HTTPAdapter
from urllib3 import Retry

from debatewatch.core.errors import DebatewatchError

_RETRY = Retry(4, backoff_factor=0.5, status_forcelist=(429, 500, 502, 503), allowed_methods=None)


@dataclass(frozen=True)
class Endpoint:
    """`url` is the API's base, which usually ends in /v1."""

    url: str
    model: str
    key: str = field(default="", repr=False)

    def __call__(self, prompt: str) -> str:
        body: dict[str, Any] = {
            "model": self.model,
            "messages": [{"role": "user", "content": prompt}],
            "temperature": 0,
            "max_tokens": 200,
        }
        headers = {"Authorization": f"Bearer {self.key.strip()}"} if self.key else {}
        try:
            with requests.Session() as session:
                session.mount(self.url, HTTPAdapter(max_retries=_RETRY))
                url = f"{self.url.rstrip('/')}/chat/completions"
                reply = session.post(url, json=body, headers=headers, timeout=120)
            reply.raise_for_status()
            return str(reply.json()["choices"][0]["message"]["content"] or "")
        except (requests.RequestException, LookupError, TypeError) as error:
            raise DebatewatchError(
                f"The endpoint gave no answer ({error!r}). Check --endpoint, --model and "
                "DEBATEWATCH_LLM_KEY."
            ) from None
