"""Polite, retried and cached requests to one service. The cache is what makes collecting resume."""

import contextlib
import logging
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path
from typing import IO, Any, cast

import requests
import urllib3
from requests_cache import CachedSession
from requests_ratelimiter import LimiterAdapter

from debatewatch.core.errors import DebatewatchError

_KEY_PARAMETERS = ("api_key", "key")
_TIMEOUT_SECONDS = 60
# How long a reply that may change is kept: enough to resume, and no stale news on debate night.
_FRESH_SECONDS = 3600
_CONTACT = re.compile(r"[\w.+-]+@[\w-]+\.[\w.-]+|https?://[\w./:~%#=?&@+-]+", re.ASCII)

# These log whole URLs, keys included.
for _name in ("urllib3", "requests_cache"):
    logging.getLogger(_name).setLevel(logging.CRITICAL)


class NotFoundError(DebatewatchError):
    """The service has no such item, which need not stop the source."""


def contact_in(text: str) -> str | None:
    """The email or web address in it, which is all that Wikimedia counts as a contact."""
    return found[0] if (found := _CONTACT.search(text)) else None


@dataclass(frozen=True)
class Service:
    """`without_contact` is the requests a minute that it allows a client with no contact."""

    url: str
    requests_per_second: float
    without_contact: int = 0
    key_parameter: str = "api_key"
    key: str = field(default="", repr=False)


def _worth_keeping(response: requests.Response) -> bool:
    """Some services report errors with status 200."""
    is_page = response.content.lstrip()[:1] == b"<"
    wanted_data = response.request.headers.get("Accept") != "text/html"
    return not response.content.lstrip().startswith(b'{"error"') and not (wanted_data and is_page)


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
        retry = urllib3.Retry(
            total=5,
            backoff_factor=1,
            status_forcelist=(429, 500, 502, 503, 504),
            allowed_methods=None,
            retry_after_max=120,
            raise_on_status=False,
        )
        address = contact_in(contact)
        if address or not service.without_contact:
            limiter = LimiterAdapter(per_second=service.requests_per_second, max_retries=retry)
        else:
            limiter = LimiterAdapter(per_minute=service.without_contact, max_retries=retry)
        product = f"debatewatch/{metadata.version('debatewatch')} ({address or 'no contact given'})"
        self._uncached = requests.Session()
        for session in (self._session, self._uncached):
            session.mount(service.url, limiter)
            session.headers["User-Agent"] = f"{product} requests/{metadata.version('requests')}"

    @property
    def has_key(self) -> bool:
        return bool(self._service.key)

    @contextlib.contextmanager
    def _reaching(self, path: str) -> Iterator[str]:
        url = self._service.url + path
        try:
            yield url
        except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
            # The error's own text holds the key.
            raise DebatewatchError(
                f"{url} could not be reached ({type(error).__name__})."
            ) from None

    def _checked(self, response: requests.Response, url: str) -> requests.Response:
        if response.ok:
            return response
        status, hint = response.status_code, ""
        if status == 429:
            hint = " Try again later."
        elif status in (400, 401, 403) and self.has_key:
            hint = " Check the key."
        raise (NotFoundError if status == 404 else DebatewatchError)(
            f"{url} answered {status}.{hint}"
        )

    def _request(
        self, path: str, parameters: Mapping[str, Any], body: object, accept: str, changing: bool
    ) -> requests.Response:
        key = {self._service.key_parameter: self._service.key} if self.has_key else {}
        with self._reaching(path) as url:
            response = self._session.request(
                "GET" if body is None else "POST",
                url,
                params={**parameters, **key},
                json=body,
                headers={"Accept": accept},
                timeout=_TIMEOUT_SECONDS,
                expire_after=_FRESH_SECONDS if changing else None,
            )
        return self._checked(response, url)

    def json(
        self,
        path: str,
        parameters: Mapping[str, Any] = {},
        body: object = None,
        *,
        changing: bool = False,
    ) -> Any:
        """The parsed reply, or `None` if it is empty."""
        response = self._request(path, parameters, body, "application/json", changing)
        try:
            return response.json() if response.content.strip() else None
        except ValueError:
            hint = " Check the key." if self.has_key else ""
            raise DebatewatchError(
                f"{self._service.url}{path} answered with a page, not JSON.{hint}"
            ) from None

    def page(self, path: str) -> bytes:
        return self._request(path, {}, None, "text/html", changing=False).content

    def table(self, path: str, parameters: Mapping[str, Any]) -> str:
        return self._request(path, parameters, None, "*/*", changing=True).text

    @contextlib.contextmanager
    def stream(self, path: str) -> Iterator[IO[bytes]]:
        """A reply that is too large to keep."""
        with (
            self._reaching(path) as url,
            self._uncached.get(url, stream=True, timeout=_TIMEOUT_SECONDS) as response,
        ):
            response.raw.decode_content = True
            yield cast(IO[bytes], self._checked(response, url).raw)
