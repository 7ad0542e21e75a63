"""An address to listen at. Anything beyond loopback needs a token."""

import hmac
import ipaddress
from dataclasses import dataclass, field

from debatewatch.core.errors import DebatewatchError

LOOPBACK = "127.0.0.1"
_SHORTEST_TOKEN = 16


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


@dataclass(frozen=True)
class Listener:
    port: int
    host: str = LOOPBACK
    token: str = field(default="", repr=False)

    def __post_init__(self) -> None:
        if not is_loopback(self.host) and len(self.token) < _SHORTEST_TOKEN:
            raise DebatewatchError(
                f"Listening at {self.host} lets other machines in. Set DEBATEWATCH_TOKEN to a "
                f"secret of at least {_SHORTEST_TOKEN} characters first."
            )

    def admits(self, credential: str) -> bool:
        """Whether a password, or an `Authorization` header, holds the token."""
        given = credential.removeprefix("Bearer ").encode(errors="replace")
        return not self.token or hmac.compare_digest(given, self.token.encode())

    @property
    def url(self) -> str:
        return f"http://{f'[{self.host}]' if ':' in self.host else self.host}:{self.port}"
