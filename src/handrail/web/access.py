"""Who may use the page. It can read and overwrite the person's files, so every request passes here first."""

from __future__ import annotations

import secrets
import time
from urllib.parse import urlencode

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LOOPBACK = "127.0.0.1"
COOKIE = "handrail"
POLL = "/revision"  # an open tab asks for this by itself, so it is no sign that someone is there

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
_NO_TOKEN = "Use the whole address that `handrail open` has printed in your terminal, or run it again."


class Access:
    """The secrets of one run."""

    def __init__(self, port: int) -> None:
        self.port, self.last_used = port, time.monotonic()
        # A cookie goes to every port of its host. Its path keeps it from the other servers on this machine.
        self.base = f"/{secrets.token_urlsafe(9)}"
        self._cookie, self._token = secrets.token_urlsafe(32), secrets.token_urlsafe(18)
        self._single_use: list[str] = []

    def address(self, view: str, *, single_use: bool = False) -> str:
        """A browser's command line can be read by any process, so the address on it works only once."""
        token = secrets.token_urlsafe(18) if single_use else self._token
        if single_use:
            self._single_use.append(token)
        return f"http://{LOOPBACK}:{self.port}{view}{'&' if '?' in view else '?'}token={token}"

    def answer(self, request: Request) -> Response | None:
        """Return the answer to a request that is not let through."""
        host, path = request.headers.get("host"), request.scope["path"]
        if host not in (f"{LOOPBACK}:{self.port}", f"localhost:{self.port}"):
            return _refusal("This page answers only at the address that `handrail open` has printed.")
        origin, is_reading = request.headers.get("origin"), request.method in ("GET", "HEAD")
        if origin != f"http://{host}" and not (origin is None and is_reading):
            return _refusal("That request did not come from Handrail's own page.")
        if not path.startswith(f"{self.base}/"):
            return _refusal(_NO_TOKEN)
        # A page on another port counts as the same site, and so its requests carry even a strict cookie.
        is_own = request.headers.get("sec-fetch-site", "none") in ("same-origin", "none")
        if is_reading and self._takes(request.query_params.get("token", "")):
            return self._exchange(request, is_own=is_own)
        if not (is_own and _equal(request.cookies.get(COOKIE, ""), self._cookie)):
            return _refusal(_NO_TOKEN)
        if not path.endswith(POLL):
            self.last_used = time.monotonic()
        return None

    def _takes(self, token: str) -> bool:
        if used := next((one for one in self._single_use if _equal(token, one)), None):
            self._single_use.remove(used)
        return bool(used) or _equal(token, self._token)

    def _exchange(self, request: Request, *, is_own: bool) -> Response:
        query = urlencode([pair for pair in request.query_params.multi_items() if pair[0] != "token"])
        view = request.scope["raw_path"].decode("latin-1") + (f"?{query}" if query else "")
        response = Response(status_code=303, headers={"Location": view})
        if not is_own:  # a link was followed from elsewhere, and a redirect would still count as coming from there
            response = PlainTextResponse("Opening Handrail.", headers={"Refresh": f"0; url={view}"})
        response.set_cookie(COOKIE, self._cookie, path=f"{self.base}/", httponly=True, samesite="strict")
        return response


def guarded(app: ASGIApp, access: Access) -> ASGIApp:
    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        if scope["type"] == "http":
            await (access.answer(Request(scope)) or app)(scope, receive, send_with_headers)

    return serve


def _equal(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())


def _refusal(message: str) -> Response:
    return PlainTextResponse(f"{message}\n", status_code=403)
