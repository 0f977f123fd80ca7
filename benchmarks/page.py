"""The page with a long history, a large turn and a long diff, each beside the same view of ten."""

import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial

from playwright.sync_api import Page, sync_playwright

from benchmarks.bench import Bench, compared, medians
from handrail import Guard
from handrail.web import colours
from tests.support.box import Box
from tests.support.page import CHROMIUM_FLAGS, Client, HookedAgent, serving

FEW = 10
ROUNDS = 9

# The browser's own clock, from the start of the navigation to the frame that shows the first changed line.
STOPWATCH = """
window.shown = new Promise((resolve) => {
  const look = () => (document.querySelector(".line.added") ? resolve(performance.now()) : requestAnimationFrame(look));
  requestAnimationFrame(look);
});
"""


def measure(bench: Bench) -> Iterator[str]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=CHROMIUM_FLAGS)
        for what, (fill, many) in CASES.items():
            with ExitStack() as stack:
                boxes = [_filled(Box(bench.box.root / f"{fill.__name__}{count}"), fill, count) for count in (many, FEW)]
                clients = [Client(stack.enter_context(serving(box))) for box in boxes]
                pages = [stack.enter_context(browser.new_context()).new_page() for _ in clients]
                for page, client in zip(pages, clients, strict=True):
                    page.add_init_script(STOPWATCH)
                    page.goto(client.server.access.address(client.home))
                for how, timers in (
                    ("in Chromium, to the first changed line", list(map(partial(partial, _shown), pages, clients))),
                    ("the server's CPU time", [partial(_answered, client) for client in clients]),
                ):
                    found = medians({"many": timers[0], "few": timers[1]}, ROUNDS)
                    yield compared(f"{what}, {how}", found["many"], "with ten", found["few"])


def _shown(page: Page, client: Client) -> float:
    _forget(client)
    page.goto(client.origin + client.home, wait_until="commit")
    taken = page.evaluate("window.shown") / 1000
    page.wait_for_load_state("networkidle")
    page.goto("about:blank")
    return taken


def _answered(client: Client) -> float:
    _forget(client)
    start = time.process_time()  # the server is a thread of this process
    client.get()
    return time.process_time() - start


def _forget(client: Client) -> None:
    """Each round colours anew, as on a first visit."""
    colours.tokenized.cache_clear()


def _filled(box: Box, fill: Callable[[HookedAgent, int], None], count: int) -> Box:
    box.project.mkdir(parents=True)
    with Guard(env=box.env) as guard:
        fill(HookedAgent(box, guard), count)
    return box


def _turns(agent: HookedAgent, count: int) -> None:
    for number in range(count):
        agent.conversation = str(number // 50)
        with agent.turn(f"Change {number}"):
            agent.write(f"module{number % 50}.py", f"value = {number}\n")


def _files(agent: HookedAgent, count: int) -> None:
    with agent.turn():
        agent.changes({f"part{number // 100}/module{number}.py": f"value = {number}\n" for number in range(count)})


def _lines(agent: HookedAgent, count: int) -> None:
    """Every fourth line changes, so that the whole file is in the diff."""
    old = [f"value_{number} = compute({number})\n" for number in range(count * 4 // 5)]
    new = [line if number % 4 else line.replace("compute", "derive") for number, line in enumerate(old)]
    agent.box.write("module.py", "".join(old))
    with agent.turn():
        agent.changes({"module.py": "".join(new)})


CASES = {
    "10,000 turns": (_turns, 10_000),
    "a turn of 5,000 files": (_files, 5_000),
    "a 20,000-line diff": (_lines, 20_000),
}
