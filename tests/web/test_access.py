import re
import time
from urllib.parse import quote

import pytest

from tests.support.page import Client, serving

MARKUP = '<script>alert(1)</script><img src=x onerror="alert(2)">'


@pytest.fixture
def rewind(box, agent, client):
    """The address and the form that would bring a deleted file back."""
    box.write("notes.txt", "mine\n")
    with agent.turn():
        agent.changes({"notes.txt": None})
    address = client.get().link("Rewind this turn")
    return address, client.previewed(address)


def test_the_token_is_exchanged_for_a_strict_cookie_and_leaves_the_address(client):
    access = client.server.access
    reply = client.send(access.address(client.home + "search?q=a+b"), Cookie=None)
    assert (reply.status, reply.headers["Location"]) == (303, client.home + "search?q=a+b")
    cookie, *attributes = reply.headers["Set-Cookie"].split("; ")
    assert set(attributes) == {"HttpOnly", "SameSite=strict", f"Path={access.base}/"}
    assert cookie.partition("=")[2] not in access.address(client.home)


def test_a_link_from_another_site_still_opens_with_the_token(client):
    reply = client.send(client.server.access.address(client.home), Cookie=None, Sec_Fetch_Site="cross-site")
    assert (reply.status, reply.headers["Refresh"]) == (200, f"0; url={client.home}")
    assert reply.headers["Set-Cookie"].startswith(client.cookie)


def test_the_address_on_the_browsers_command_line_works_once(client):
    address = client.server.access.address(client.home, single_use=True)
    assert [client.send(address, Cookie=None).status for _ in range(2)] == [303, 403]


def test_each_run_has_secrets_of_its_own_and_listens_on_loopback_only(box, client):
    with serving(box) as server:
        other = Client(server)
        assert other.send("", Cookie=client.cookie).status == 403
        token = client.server.access.address("/").partition("?")[2]
        assert other.send(f"?{token}", Cookie=None).status == 403
        assert [one.getsockname()[0] for listener in server.servers for one in listener.sockets] == ["127.0.0.1"]


def test_nothing_is_read_or_changed_without_the_cookie_the_host_and_the_origin(box, client, rewind):
    address, form = rewind
    port = client.server.access.port
    wrong = [
        {"Cookie": None},
        {"Cookie": "handrail="},
        {"Cookie": "handrail=é"},
        {"Cookie": client.cookie[:-1]},
        {"Host": f"example.test:{port}"},
        {"Host": f"example.test:{port}", "Origin": f"http://example.test:{port}"},
        {"Host": "127.0.0.1"},
        {"Origin": "http://example.test"},
        {"Origin": f"http://127.0.0.1:{port + 1}"},
        {"Origin": "null"},
        {"Sec_Fetch_Site": "same-site"},
        {"Sec_Fetch_Site": "cross-site"},
    ]
    for headers in wrong:
        for method, where in (("GET", ""), ("GET", f"{client.server.access.base}/static/page.js"), ("POST", address)):
            reply = client.send(where, method, form if method == "POST" else None, **headers)
            assert (reply.status, b"notes" in reply.body) == (403, False), (method, headers)
    assert client.send(address, "POST", form, Origin=None).status == 403
    assert client.send("?token=", Cookie=None).status == client.send("/").status == 403
    assert not box.path("notes.txt").exists()
    assert client.send(address, "POST", form).status == 303
    assert box.path("notes.txt").read_text() == "mine\n"


def test_only_a_post_with_the_previews_fingerprint_changes_anything(box, client, rewind):
    address, form = rewind
    assert client.send(f"{address}?previewed={form['previewed']}").status == 200
    assert [client.send(address, method, form, Origin=client.origin).status for method in ("PUT", "DELETE")] == [
        405
    ] * 2
    assert [client.send(address, "POST", other).status for other in (None, {"previewed": "0"})] == [409, 409]
    assert not box.path("notes.txt").exists()
    (undo,) = client.restore(address).addresses("/undo")
    assert client.send(undo).status == 405
    assert box.path("notes.txt").exists()


def test_every_answer_has_a_strict_policy_and_no_page_needs_more(client, rewind):
    static = client.get().addresses("/static/")
    for reply in map(client.send, ["", "turns/9", "nowhere", "/", rewind[0], *static]):
        policy = dict(part.split(" ", 1) for part in reply.headers["Content-Security-Policy"].split("; "))
        assert policy["default-src"] == policy["frame-ancestors"] == policy["base-uri"] == "'none'"
        assert set(policy.values()) == {"'none'", "'self'"}
        assert (reply.headers["X-Content-Type-Options"], reply.headers["Cache-Control"]) == ("nosniff", "no-store")
        assert not re.search(r"<style|<script>| style=| on\w+=|https?://(?!www.w3.org/2000/svg)", reply.text)
    assert [client.send(address).status for address in static] == [200] * 4


def test_prompts_commands_names_and_content_stay_text_in_every_view(box, agent, client):
    name = "a&lt;'b" if box.env.get("SYSTEMROOT") else '"><img src=x onerror=alert(3)>'
    files = {f"{name}/{name}.html": MARKUP, "logo.svg": f"<svg>{MARKUP}</svg>", "fake.png": MARKUP}
    box.write("~/.ssh/config")
    with agent.turn(MARKUP):
        agent.changes(files, f"./build '{MARKUP}'")
    with agent.turn(MARKUP):
        agent.changes({path: f"{text}\n\u202eevil\x1b\n" for path, text in files.items()})
        assert not agent.call("Bash", {"command": f"rm -rf ~/.ssh '{MARKUP}'"})
    seen, waiting = set(), [client.home, f"{client.home}search?q={quote(MARKUP, safe='')}"]
    while waiting:
        reply = client.send(address := waiting.pop())
        assert reply.status in (200, 409), address
        if "/downloads/" in address:
            assert reply.headers["Content-Type"] == "application/octet-stream"
            assert reply.headers["Content-Disposition"].startswith("attachment;")
            assert "sandbox" in reply.headers["Content-Security-Policy"]
        else:
            assert not re.search("<script>|<img|<svg><|\u202e|\x1b", reply.text), address
            waiting += (found := set(reply.addresses(client.home)) - seen)
            seen |= found
    kinds = {address.removeprefix(client.home).partition("/")[0] for address in seen}
    assert {"turns", "files", "downloads", "restore", "refusals"} <= kinds
    assert f"<svg>{MARKUP}</svg>" in client.get("turns/1").words


def test_no_path_is_taken_from_a_request(box, agent, client):
    private = box.write("~/elsewhere/private.txt", "not in the history")
    with agent.turn():
        agent.write("page.html", MARKUP)
    (download,) = client.get(client.get().link("Versions")).addresses("/downloads/")
    for name in (str(private), "page.html", "../elsewhere/private.txt", "0" * 16):
        for spelt in (quote(name), quote(name, safe="")):
            for view in ("files", "diffs", "downloads", "images", "restore", "refusals"):
                reply = client.send(f"{view}/{spelt}?path={spelt}")
                assert (reply.status, b"not in the history" in reply.body) == (404, False), (view, name)
            assert client.send(f"{client.server.access.base}/{spelt}/trash").status == 404
    assert client.send(f"{client.server.access.base}/static/../site.py").status == 404
    assert client.send(download.replace("downloads", "images")).status == 404
    assert client.send(download.replace("downloads", "restore")).status == 404


@pytest.mark.slow
def test_it_stops_when_idle_and_neither_a_poll_nor_a_stranger_keeps_it_up(box):
    with serving(box, idle_seconds=600) as server:
        client, access = Client(server), server.access
        before = access.last_used = time.monotonic() - 1
        client.send("revision"), client.send("", Cookie=None)
        assert (access.last_used, server.was_idle) == (before, False)
        client.get()
        assert access.last_used > before
    with serving(box, idle_seconds=0) as server:
        deadline = time.monotonic() + 30
        while not server.was_idle or server.servers[0].is_serving():
            assert time.monotonic() < deadline
            time.sleep(0.05)
        assert not server.should_exit
