"""What it costs to look at a long history. The store is filled directly, and none of its files is on the disk."""

import sys
import time
from collections.abc import Callable, Iterator

from benchmarks.bench import Bench, compared, medians, ms, seconds
from handrail.history import changes, roots
from handrail.history.attribution import Author, Claim
from handrail.store import blobs, trees
from handrail.store.blobs import Writer
from handrail.store.database import Store
from handrail.store.trees import Difference, Entry
from handrail.store.versions import Kind, Version

POINTS = 10_000
IN_A_FOLDER = 100
EDITED = 100  # files, which take turns
ROUNDS = 11
HANDRAIL = (sys.executable, "-m", "handrail")
COMMANDS = (("log",), ("log", "0/0.py"), ("show", "0/0.py"), ("show", "0/0.py", "--before", "5001"), ("statusline",))


def measure(bench: Bench) -> Iterator[str]:
    with Store(bench.box.state) as store, blobs.writing(store) as writer, store.transaction():
        _fill(writer, str(bench.box.project), bench.files)
        writer.flush()

    def timer(*words: str) -> Callable[[], float]:
        return lambda: seconds(lambda: bench.run(*HANDRAIL, *words))

    if "# turn 4901\n" not in bench.run(*HANDRAIL, *COMMANDS[3]):
        raise AssertionError("`show` wrote another version")
    times = medians({" ".join(words): timer(*words) for words in (("--version",), *COMMANDS)}, ROUNDS)
    floor = times.pop("--version")
    yield f"{POINTS:,} turns, each with a point, over {bench.files:,} files"
    for name, taken in times.items():
        yield compared(name, taken, "--version", floor)
    # It first takes a point, which finds that the files are gone. So the second run searches all of them as deleted.
    timer("find", "turn 7777")()
    yield f"find, through every content: {ms(timer('find', 'turn 7777')())}"


def _fill(writer: Writer, project: str, files: int) -> None:
    store, root, began = writer.store, roots.of_folder(writer.store, project, ()), time.time() - POINTS - 1
    conversation = store.insert("conversations", host="benchmark", session="one", workspace=project, started=began)

    def file(folder: int, name: int, turn: int = 0) -> Entry:
        text = "".join(f"def f{line}(): return 'file {name} of {folder}'\n" for line in range(40)) + f"# turn {turn}\n"
        return Entry(Version(Kind.FILE, writer.add(text.encode()), len(text), 0o644))

    def folder(listing: dict[str, Entry]) -> Entry:
        return Entry(Version(Kind.FOLDER, mode=0o755), listing=trees.write(writer, listing))

    def point(at: float) -> int:
        tree = trees.write_top(writer, folder(rest | {"0": folder(edited)}))
        writer.flush()
        return store.insert("points", root=root.id, at=at, cause="after-call", tree=tree)

    count = range(1, files // IN_A_FOLDER)
    rest = {"rest": folder({str(at): folder({f"{n}.py": file(at, n) for n in range(IN_A_FOLDER)}) for at in count})}
    edited = {f"{name}.py": file(0, name) for name in range(EDITED)}
    point(began)
    for number in range(1, POINTS + 1):
        at, name = began + number, f"{(number - 1) % EDITED}.py"
        turn = store.insert("turns", conversation=conversation, prompt=f"Edit {name}.", started=at)
        call = store.insert(
            "calls", turn=turn, subagent="", host_id=number, tool="Edit", writes=1, state="done", opened=at, closed=at
        )
        old, edited[name] = edited[name], file(0, (number - 1) % EDITED, number)
        change = Difference(f"0/{name}", old.version, edited[name].version)
        changes.add(store, point(at + 0.5), root, [(change, Claim(Author.AGENT, turn, call))])
