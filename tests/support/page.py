"""The page, served in this process, on a history that is made through Claude Code's hook events."""

import http.client
import itertools
import re
import threading
from contextlib import contextmanager
from html import unescape
from typing import NamedTuple
from urllib.parse import urlencode, urlsplit
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

from handrail import Guard
from handrail.actions.session import Session
from handrail.web.server import PageServer
from tests.support import hook_session

CHROMIUM_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]

_ids = map(str, itertools.count())


class HookedAgent:
    """A command is only judged and recorded; `does` stands for what it would do."""

    def __init__(self, box, guard):
        self.box, self.hooks = box, hook_session.Session("claude-code", box, guard)
        self.conversation = "s"

    @contextmanager
    def turn(self, prompt="Go on."):
        self.hooks.send("UserPromptSubmit", prompt=prompt, session_id=self.conversation)
        yield self
        self.hooks.send("Stop", session_id=self.conversation)

    def write(self, name, content):
        arguments = {"file_path": str(self.box.path(name)), "content": content}
        assert self.call("Write", arguments, lambda: self.box.write(name, content))

    def run(self, command, does):
        assert self.call("Bash", {"command": command}, does)

    def changes(self, files, command="./some-program"):
        """Run a program that gives files this content, or deletes those that have None."""

        def does():
            for name, content in files.items():
                self.box.path(name).unlink() if content is None else self.box.write(name, content)

        self.run(command, does)

    def call(self, tool, arguments, does=None):
        call = {"tool_name": tool, "tool_input": arguments, "tool_use_id": next(_ids), "session_id": self.conversation}
        if self.hooks.decide(call):
            return False
        does()
        self.hooks.send("PostToolUse", **call)
        return True


class Reply(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def text(self):
        return self.body.decode()

    @property
    def words(self):
        """What a person would read in the view."""
        main = self.text[max(self.text.find("<main"), 0) :].partition("</main>")[0]
        inline_removed = re.sub(r"</?(span|code|mark)\b[^>]*>", "", main)
        return " ".join(unescape(re.sub(r"<[^>]*>", " ", inline_removed)).split())

    def addresses(self, part):
        found = map(unescape, re.findall(r'(?:href|src|action|data-load)="([^"]*)"', self.text))
        return [address for address in found if part in address]

    def link(self, words):
        """Return the address of the first link that has these words."""
        links = re.findall(r'<a [^>]*?href="([^"]*)"(.*?)</a>', self.text, re.DOTALL)
        return next(unescape(address) for address, rest in links if words in rest)


class Client:
    """Speaks plain HTTP to a server of its own, and has the cookie."""

    def __init__(self, server):
        self.server, self.cookie = server, ""
        self.home = server.site.address(server.site.first_workspace)
        self.origin = f"http://127.0.0.1:{server.access.port}"
        self.cookie = self.send(server.access.address(self.home)).headers["Set-Cookie"].partition(";")[0]

    def send(self, address, method="GET", form=None, **headers):
        """A header that is None is left out. An address without a leading slash starts at the workspace."""
        parts = urlsplit(address if address.startswith(("/", "http")) else self.home + address)
        usual = {"Cookie": self.cookie, "Origin": self.origin if method == "POST" else None}
        headers = {name.replace("_", "-"): value for name, value in (usual | headers).items() if value}
        connection = http.client.HTTPConnection("127.0.0.1", self.server.access.port)
        try:
            connection.request(method, f"{parts.path}?{parts.query}", form and urlencode(form), headers)
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read())
        finally:
            connection.close()

    def get(self, address=""):
        reply = self.send(address)
        assert reply.status == 200, reply.words
        return reply

    def previewed(self, address):
        """Return the form that confirms a preview."""
        return {"previewed": re.search(r'name="previewed" value="(\w+)"', self.get(address).text)[1]}

    def restore(self, address):
        reply = self.send(address, "POST", self.previewed(address))
        assert reply.status == 303, reply.words
        return self.get(reply.headers["Location"])


def read_page(printed):
    """Open the address in a line that was printed, as a browser would, with the files that the page needs."""
    address = re.search(r"(http://127\.0\.0\.1:\d+)/\S+", printed)
    opener = build_opener(ProxyHandler({}), HTTPCookieProcessor())
    with opener.open(address[0]) as response:
        page = response.read().decode()
    for path in re.findall(r'"([^"]*/static/[^"]*)"', page):
        opener.open(address[1] + path).close()
    return page


@contextmanager
def serving(box, **how):
    with Guard(env=box.env) as guard:
        server = PageServer(Session(guard, str(box.project)), **how)
        thread = threading.Thread(target=server.run_until_stopped)
        thread.start()
        try:
            yield server
        finally:
            server.should_exit = True
            thread.join()
