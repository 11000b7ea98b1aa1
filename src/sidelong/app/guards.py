"""Who may talk to the server, and what the browser may do with its answers."""

import secrets
from dataclasses import dataclass, field

from flask import Response, request

from sidelong.data.notes import Note

HOST = "127.0.0.1"
MOST_MEGABYTES = 500  # in one file; a million people's answers to 200 items take 400
MOST_BYTES = MOST_MEGABYTES * 10**6

_HEADERS = {
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}
_POLICY = (
    "default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'self' 'unsafe-inline'; "
    "img-src data:; form-action 'self'; base-uri 'none'"
)
# A report states its own, stricter policy, under which its script runs.
OWN_POLICY = {"Content-Security-Policy": "form-action 'self'; base-uri 'none'"}


@dataclass(frozen=True)
class Address:
    """The token stands in the path: a cookie would also go to every other port of this host."""

    port: int
    token: str = field(default_factory=lambda: secrets.token_urlsafe(24))

    def __str__(self) -> str:
        return f"{self.origin}/{self.token}/"

    @property
    def origin(self) -> str:
        return f"http://{HOST}" + f":{self.port}" * (self.port != 80)

    def refusal(self) -> Response | None:
        token = request.path.removeprefix("/").partition("/")[0]
        if (
            f"http://{request.headers.get('Host')}" == self.origin
            and request.headers.get("Origin", self.origin) == self.origin
            and secrets.compare_digest(token.encode(), self.token.encode())
        ):
            return None
        return Response(str(Note("app.refused")), 403, mimetype="text/plain")


def with_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    response.headers.setdefault("Content-Security-Policy", _POLICY)
    return response
