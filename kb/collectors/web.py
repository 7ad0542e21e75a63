"""Polite, retried and cached requests to one service. The cache is what makes collecting resume."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path
from typing import Any

import requests
from requests_cache import CachedSession
from requests_ratelimiter import LimiterAdapter
from urllib3 import Retry

from debatewatch.core.errors import DebatewatchError

_KEY_PARAMETERS = ("api_key", "key")
_TIMEOUT_SECONDS = 60

# These log whole URLs, keys included.
for _name in ("urllib3", "requests_cache"):
    logging.getLogger(_name).setLevel(logging.CRITICAL)


class NotFoundError(DebatewatchError):
    """The service has no such item, which need not stop the source."""


@dataclass(frozen=True)
class Service:
    url: str
    requests_per_second: float
    key_parameter: str = "api_key"
    key: str = field(default="", repr=False)


def _worth_keeping(response: requests.Response) -> bool:
    """Some services report errors with status 200."""
    is_page = response.content.lstrip()[:1] == b"<"
    wanted_json = response.request.headers.get("Accept") == "application/json"
    return not response.content.lstrip().startswith(b'{"error"') and not (wanted_json and is_page)


class Web:
    def __init__(self, service: Service, cache: Path, contact: str) -> None:
        self._service = service
        self._session = CachedSession(
            cache,
            allowable_methods=("GET", "POST"),
            ignored_parameters=_KEY_PARAMETERS,
            filter_fn=_worth_keeping,
            serializer="json",
        )
        retry = Retry(
            total=5,
            backoff_factor=1,
            status_forcelist=(429, 500, 502, 503, 504),
            allowed_methods=None,
            retry_after_max=120,
            raise_on_status=False,
        )
        limiter = LimiterAdapter(per_second=service.requests_per_second, max_retries=retry)
        self._session.mount(service.url, limiter)
        product = f"debatewatch/{metadata.version('debatewatch')} ({contact})"
        self._session.headers["User-Agent"] = f"{product} requests/{metadata.version('requests')}"

    @property
    def has_key(self) -> bool:
        return bool(self._service.key)

    def _request(
        self, path: str, parameters: Mapping[str, Any], body: object, accept: str
    ) -> requests.Response:
        service, url = self._service, self._service.url + path
        key = {service.key_parameter: service.key} if service.key else {}
        try:
            response: requests.Response = self._session.request(
                "GET" if body is None else "POST",
                url,
                params={**parameters, **key},
                json=body,
                headers={"Accept": accept},
                timeout=_TIMEOUT_SECONDS,
            )
        except requests.RequestException as error:
            # The error's own text holds the key.
            raise DebatewatchError(
                f"{url} could not be reached ({type(error).__name__})."
            ) from None
        if not response.ok:
            hint = {401: " Check the key.", 403: " Check the key.", 429: " Try again later."}
            kind = NotFoundError if response.status_code == 404 else DebatewatchError
            raise kind(
                f"{url} answered {response.status_code}.{hint.get(response.status_code, '')}"
            )
        return response

    def json(self, path: str, parameters: Mapping[str, Any] = {}, body: object = None) -> Any:
        """The parsed reply, or `None` if it is empty."""
        response = self._request(path, parameters, body, "application/json")
        try:
            return response.json() if response.content.strip() else None
        except ValueError:
            url = self._service.url + path
            raise DebatewatchError(
                f"{url} answered with a page, not JSON. Check the key."
            ) from None

    def page(self, path: str) -> bytes:
        return self._request(path, {}, None, "text/html").content
