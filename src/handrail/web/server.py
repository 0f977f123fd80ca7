"""Serving the page on loopback, until Ctrl-C or until nobody uses it."""

from __future__ import annotations

import logging
import os
import socket
import threading
import time
import webbrowser
from contextlib import suppress

import uvicorn

from handrail.actions.session import Session
from handrail.errors import HandrailError
from handrail.log import log
from handrail.web import app
from handrail.web.access import LOOPBACK, Access, guarded
from handrail.web.site import Website

IDLE_SECONDS = 30 * 60


class PageServer(uvicorn.Server):
    """It listens from the moment that it is made, so its address can be given out before it runs."""

    def __init__(self, session: Session, port: int = 0, idle_seconds: float = IDLE_SECONDS) -> None:
        try:
            self._socket = socket.create_server((LOOPBACK, port))
        except OSError as error:
            cause = os.strerror(error.errno or 0)
            raise HandrailError(f"port {port} cannot be used: {cause}; leave --port out to get a free one") from error
        self.access = Access(self._socket.getsockname()[1])
        self.site = Website(session, self.access.base)
        self.was_idle, self._idle_seconds = False, idle_seconds
        application = guarded(app.build(self.site), self.access)
        plain = {"lifespan": "off", "ws": "none", "proxy_headers": False, "server_header": False}
        super().__init__(uvicorn.Config(application, log_config=None, access_log=False, **plain))  # type: ignore[arg-type]
        complaints = logging.getLogger("uvicorn.error")
        complaints.handlers, complaints.propagate = log.handlers, False

    def open_browser(self, view: str) -> None:
        address = self.access.address(view, single_use=True)
        threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()  # some browsers do not return

    def run_until_stopped(self) -> None:
        """A restore that is under way is finished first."""
        with self._socket, suppress(KeyboardInterrupt):
            self.run([self._socket])

    async def on_tick(self, counter: int) -> bool:
        self.was_idle = time.monotonic() - self.access.last_used > self._idle_seconds
        return await super().on_tick(counter) or self.was_idle
