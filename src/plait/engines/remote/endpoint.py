"""A transcription server's address, the model to ask it for, and the key to send it."""

import os
from dataclasses import dataclass, field
from ipaddress import ip_address

import httpx

from plait.errors import UsageError

# plait's own name, so that a key which was set for another program is sent nowhere.
KEY_VARIABLE = "PLAIT_REMOTE_API_KEY"
_ROUTE = "/audio/transcriptions"


@dataclass(frozen=True)
class Endpoint:
    url: httpx.URL
    model: str
    key: str = field(default="", repr=False)

    @classmethod
    def parse(cls, name: str) -> "Endpoint":
        """Read `https://host/v1#model`, and take the key from the environment."""
        address, _, model = name.partition("#")
        # No error quotes the address until it is known to hold no secret.
        if "@" in address or "?" in address:
            raise UsageError(
                "a server's address must hold no user, password or query; "
                f"give its key in {KEY_VARIABLE}"
            )
        url = _url(address)
        if not (model.strip() and model.isprintable()):
            raise UsageError(
                f"{url}: the model's name is missing; put it after a #, as in {url}#whisper-1"
            )
        key = os.environ.get(KEY_VARIABLE, "").strip()
        if not (key.isascii() and key.isprintable()):
            raise UsageError(f"{KEY_VARIABLE} holds characters that no key has")
        path = url.path.rstrip("/").removesuffix(_ROUTE) + _ROUTE
        endpoint = cls(url.copy_with(path=path), model.strip(), key)
        if key and url.scheme != "https" and not endpoint.is_loopback:
            raise UsageError(
                f"{url}: plain http would expose your key; use https, or unset {KEY_VARIABLE}"
            )
        return endpoint

    @property
    def host(self) -> str:
        """With its port, for messages."""
        return self.url.netloc.decode()

    @property
    def is_loopback(self) -> bool:
        try:
            return ip_address(self.url.host).is_loopback
        except ValueError:
            return self.url.host == "localhost"

    def redacted(self, text: str) -> str:
        """Servers quote a key that they refuse."""
        return text.replace(self.key, "...") if self.key else text


def _url(address: str) -> httpx.URL:
    invalid = UsageError("the server's address is not valid; its form is https://HOST/v1#MODEL")
    try:
        url = httpx.URL(address)
        is_valid = url.host.encode("idna") and 0 <= (url.port or 0) < 2**16
    except (httpx.InvalidURL, UnicodeError):
        raise invalid from None
    if not is_valid:
        raise invalid
    return url
