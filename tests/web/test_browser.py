"""The page in Chromium, with its script and under its content security policy."""

import pytest
from playwright.sync_api import expect, sync_playwright

from handrail.store import trash
from tests.support.page import CHROMIUM_FLAGS, serving
from tests.support.programs import require

pytestmark = pytest.mark.slow

TEXT = "".join(f"line {number}\n" for number in range(1, 31))
EDITED = TEXT.replace("line 2\n", "line two\n").replace("line 29\n", "line twenty-nine\n")


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with sync_playwright() as playwright:
        env = {"HOME": str(tmp_path_factory.mktemp("browser"))}
        yield playwright.chromium.launch(executable_path=require("chromium"), args=CHROMIUM_FLAGS, env=env)


@pytest.fixture
def history(box, store, agent):
    require("git")
    for name, text in {"a.txt": TEXT, "notes.txt": "the only copy\n", ".env": "KEY=1\n", "old.log": "log\n"}.items():
        box.write(name, text)
    trash.put(store, box.path("old.log"), by="user")
    with agent.turn("First turn"):
        agent.write("a.txt", EDITED)
        agent.changes({"notes.txt": None}, "make clean")
    box.write("mine.txt", "mine\n")
    with agent.turn("Second turn"):
        agent.changes({"b.txt": "b\n", ".env": "KEY=2\n"})


@pytest.fixture
def page(box, browser, history):
    faults = []
    with serving(box) as server, browser.new_context(viewport={"width": 1400, "height": 900}) as context:
        page, home = context.new_page(), server.site.address(str(box.project))
        page.on("pageerror", faults.append)
        page.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
        page.on("request", lambda request: server.access.base in request.url or faults.append(request.url))
        expect.set_options(timeout=30_000)
        page.goto(server.access.address(home))
        page.server = server
        yield page
    assert faults == []


def disk(box):
    return {path.name: path.read_text() for path in box.project.iterdir()}


def heading(page):
    return expect(page.locator("main h1"))


def open_turn(page, prompt):
    page.locator(".entry", has_text=prompt).click()
    heading(page).to_have_text(prompt)


def test_each_kind_of_restore_changes_the_disk_as_previewed_and_one_click_undoes_it(box, page):
    start = disk(box)

    def restores(link, changes):
        link.click()
        expect(page.locator("#confirm")).to_be_visible()
        assert disk(box) == start
        page.locator("#confirm").click()
        expect(page.locator(".banner.good")).to_be_visible()
        assert disk(box) == {name: text for name, text in (start | changes).items() if text is not None}
        page.get_by_role("button", name="Undo this restore").click()
        expect(page.get_by_role("link", name="Go to the latest turn")).to_be_visible()
        assert disk(box) == start

    def of_first_turn(selector):
        page.goto(page.url.partition("/restored/")[0].rstrip("/") + "/turns/1")
        return page.locator(selector)

    first = {"a.txt": TEXT, "notes.txt": "the only copy\n"}
    both = first | {"b.txt": None, ".env": "KEY=1\n"}
    restores(of_first_turn(".hunk a").last, {"a.txt": TEXT.replace("line 2\n", "line two\n")})
    restores(of_first_turn(".card[aria-label='a.txt']").get_by_text("Restore…"), {"a.txt": TEXT})
    restores(of_first_turn("[aria-label='Rewind step 2']"), {"notes.txt": "the only copy\n"})
    restores(of_first_turn("#restore"), first)
    of_first_turn("main summary").click()
    restores(page.get_by_text("This turn and all later ones"), both)
    of_first_turn("main summary").click()
    restores(page.get_by_text("Everything, back to before this turn"), both | {"mine.txt": None})
    of_first_turn(".card[aria-label='a.txt']").get_by_text("Versions").click()
    restores(page.get_by_label("Restore version 1", exact=True), {"a.txt": TEXT})
    page.locator("#trash").click()
    heading(page).to_have_text("Trash")
    restores(page.get_by_role("link", name="Restore…"), {"old.log": "log\n"})


def test_a_stale_preview_is_refused_and_replaced(box, page):
    open_turn(page, "First turn")
    page.keyboard.press("r")
    expect(page.locator("#confirm")).to_be_focused()
    box.write("a.txt", EDITED.replace("line 15", "mine"))
    before = disk(box)
    page.keyboard.press("Enter")
    expect(page.locator("main [role=alert]")).to_contain_text("nothing was restored")
    expect(page.locator(".report")).to_contain_text("later edits stay")
    assert disk(box) == before
    page.locator("#confirm").click()
    expect(page.locator(".banner.good")).to_be_visible()
    assert disk(box)["a.txt"] == TEXT.replace("line 15", "mine")


def test_keys_back_reload_layout_and_theme(page):
    heading(page).to_have_text("Second turn")
    expect(page.locator("main")).not_to_contain_text("KEY=2")
    page.get_by_role("link", name="Reveal").click()
    expect(page.locator("main")).to_contain_text("KEY=2")
    for key, title in (("j", "Your edits"), ("j", "First turn"), ("k", "Your edits")):
        page.keyboard.press(key)
        heading(page).to_have_text(title)
    page.go_back()
    heading(page).to_have_text("First turn")
    expect(page.locator(".line.added .word").first).to_have_text("two")

    def is_side_by_side():
        return len({page.locator(f".line.{kind}").first.bounding_box()["y"] for kind in ("added", "removed")}) == 1

    def background():
        return page.locator("body").evaluate("body => getComputedStyle(body).backgroundColor")

    light = background()
    assert is_side_by_side()
    page.keyboard.press("v")
    page.locator("#theme").click()
    page.set_viewport_size({"width": 900, "height": 700})
    page.reload()
    heading(page).to_have_text("First turn")
    assert not is_side_by_side()
    assert background() != light
    assert page.locator("main").evaluate("main => main.scrollWidth <= main.clientWidth")
    page.keyboard.press("n")
    expect(page.locator(".card").first).to_be_focused()
    page.keyboard.press("/")
    page.keyboard.type("only copy\n")
    page.locator(".result").get_by_text("notes.txt").click()
    expect(page.locator(".line.found")).to_have_text("the only copy")


def test_it_follows_an_agent_at_work_and_says_when_it_has_stopped(agent, page):
    with agent.turn("Third turn"):
        agent.write("long.txt", "".join(f"line {number}\n" for number in range(10_000)))
        heading(page).to_have_text("Third turn")
        expect(page.locator(".entry[aria-current]")).to_contain_text("Third turn")
    expect(page.get_by_text("line 0", exact=True)).to_be_visible()
    page.locator("main").evaluate("main => main.scrollTo(0, main.scrollHeight)")
    expect(page.get_by_text("line 200", exact=True)).to_be_attached()
    assert page.locator(".line").count() < 1000
    page.server.should_exit = True
    expect(page.locator("#stopped")).to_be_visible()
