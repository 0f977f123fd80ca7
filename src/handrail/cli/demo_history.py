"""A morning's work on a small shop, by a scripted agent under the real guard, for `demo --open` to show."""

from __future__ import annotations

import itertools
import os
import shutil
import struct
import subprocess
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from handrail.actions import rewinds, trash
from handrail.actions.session import Session
from handrail.api import Guard
from handrail.errors import HandrailError
from handrail.history.plans import RewindRequest
from handrail.model import Action, Agent, Call, Edit, Run

AGENT = Agent("demo agent", "demo")

CART = '''\
"""A customer's cart, and what it costs."""

from dataclasses import dataclass, field

from shop.prices import TAX_RATE, shipping


@dataclass
class Item:
    name: str
    price: float
    quantity: int = 1


@dataclass
class Cart:
    items: list[Item] = field(default_factory=list)

    def add(self, item: Item) -> None:
        self.items.append(item)

    def subtotal(self) -> float:
        return sum(item.price * item.quantity for item in self.items)

    def total(self) -> float:
        subtotal = self.subtotal()
        return round(subtotal * (1 + TAX_RATE) + shipping(subtotal), 2)
'''
PRICES = '''\
"""Tax and shipping."""

TAX_RATE = 0.19


def shipping(subtotal: float) -> float:
    return 0 if subtotal >= 50 else 4.90
'''
COUPONS = '''\
"""Discount codes."""

PERCENT_OFF = {"WELCOME": 10, "SPRING": 15}


def discount(code: str, subtotal: float) -> float:
    return subtotal * PERCENT_OFF.get(code.upper(), 0) / 100
'''
TEST = """\
from shop.cart import Cart, Item


def test_a_coupon_comes_off_before_tax():
    assert Cart([Item("Teapot", 100)], coupon="welcome").total() == 107.10
"""
COMMITTED = {
    ".gitignore": ".env\nbuild/\n",
    "README.md": "# Tea shop\n\nRun it with `python -m shop`.\n",
    "shop/cart.py": CART,
    "shop/prices.py": PRICES,
    "shop/old_checkout.py": "def checkout(cart):\n    raise NotImplementedError\n",
    "Makefile": "clean:\n\t./scripts/tidy\n",
    "exports/orders-march.csv": "order,total\n1041,63.07\n1042,18.90\n",
}
NOTES = (
    "# Launch\n\n- Ask Mara about the wholesale prices\n- Free shipping from 40 in May\n- Photograph the new teapots\n"
)


class _Script:
    """Plays the host's part. A command is judged and recorded, and `does` stands for its program."""

    def __init__(self, guard: Guard, project: Path) -> None:
        self.guard, self.project = guard, project
        self._ids = map(str, itertools.count())

    @contextmanager
    def turn(self, prompt: str) -> Iterator[None]:
        self.guard.begin_turn(AGENT, str(self.project), prompt)
        yield
        self.guard.end_turn(AGENT)

    def save(self, name: str, content: str | bytes) -> None:
        (self.project / name).parent.mkdir(parents=True, exist_ok=True)
        (self.project / name).write_bytes(content.encode() if isinstance(content, str) else content)

    def remove(self, *names: str) -> None:
        for name in names:
            (self.project / name).unlink()

    def write(self, name: str, text: str) -> None:
        self._call("Write", Edit(name, text), lambda: self.save(name, text))

    def edit(self, name: str, replacements: dict[str, str]) -> None:
        text = (self.project / name).read_text()
        for old, new in replacements.items():
            text = text.replace(old, new)
        self._call("Edit", Edit(name, "".join(replacements.values()), whole=False), lambda: self.save(name, text))

    def run(self, command: str, does: Callable[[], object]) -> None:
        self._call("Bash", Run(command), does)

    def must_ask(self, command: str) -> None:
        if self.guard.before_call(Call(AGENT, next(self._ids), "Bash", str(self.project), Run(command))).allowed:
            raise HandrailError(f"the demo failed: `{command}` was let through")

    def _call(self, tool: str, action: Action, does: Callable[[], object]) -> None:
        call = Call(AGENT, next(self._ids), tool, str(self.project), action)
        if not (verdict := self.guard.before_call(call)).allowed:
            raise HandrailError(f"the demo failed: {verdict.message}")
        does()
        self.guard.after_call(AGENT, call.id, ok=True)


def make(guard: Guard, home: Path) -> Session:
    """Fill a home folder with a project and its history, and return the person's session in it."""
    script = _Script(guard, home / "tea-shop")
    person = Session(guard, str(script.project))
    for name, text in (COMMITTED | {"../Documents/taxes.txt": "Due in May.\n"}).items():
        script.save(name, text)
    script.save("static/banner.png", _banner((96, 125, 139)))
    _commit(script.project, home)
    script.save(".env", "PAYMENT_KEY=the-only-copy\n")
    _coupons(script)
    script.save("todo/launch.md", NOTES)
    with script.turn("Make the banner green, and throw out the March export"):
        script.run("python scripts/banner.py --green", lambda: script.save("static/banner.png", _banner((46, 139, 87))))
        agent = Session(guard, str(script.project), conversation=AGENT, from_model=True)
        export = [trash.delete_effect(agent, "exports/orders-march.csv")]
        script.run("handrail delete exports/orders-march.csv", lambda: list(trash.delete(agent, export)))
    with script.turn("Try a flat rate for shipping"):
        script.edit("shop/prices.py", {"0 if subtotal >= 50 else 4.90": "3.50"})
    rewinds.carry_out(person, rewinds.plan_rewind(person, RewindRequest()))
    with script.turn("Free some disk space"):
        script.must_ask("rm -rf ~/Documents")
    _decimals(script)
    return person


def _coupons(script: _Script) -> None:
    with script.turn("Add discount codes to the cart, with a test"):
        script.write("shop/coupons.py", COUPONS)
        script.edit(
            "shop/cart.py",
            {
                "from shop.prices": "from shop.coupons import discount\nfrom shop.prices",
                "(default_factory=list)\n": '(default_factory=list)\n    coupon: str = ""\n',
                "= self.subtotal()\n": "= self.subtotal() - discount(self.coupon, self.subtotal())\n",
            },
        )
        script.write("tests/test_cart.py", TEST)


def _decimals(script: _Script) -> None:
    with script.turn("Use Decimal for money, then clean up the project"):
        script.edit(
            "shop/cart.py",
            {
                "dataclass, field\n": "dataclass, field\nfrom decimal import Decimal\n",
                "float": "Decimal",
                "round(subtotal * (1 + TAX_RATE) + shipping(subtotal), 2)": (
                    '(subtotal * (1 + TAX_RATE) + shipping(subtotal)).quantize(Decimal("0.01"))'
                ),
            },
        )
        script.edit(
            "shop/prices.py",
            {
                "TAX_RATE = 0.19": 'from decimal import Decimal\n\nTAX_RATE = Decimal("0.19")',
                "float": "Decimal",
                "0 if subtotal >= 50 else 4.90": 'Decimal(0 if subtotal >= 50 else "4.90")',
            },
        )
        script.run("make clean", lambda: script.remove(".env", "todo/launch.md", "shop/old_checkout.py"))


def _commit(project: Path, home: Path) -> None:
    """Without git, the project is a plain folder."""
    if not (git := shutil.which("git")):
        return
    env = {name: value for name, value in os.environ.items() if not name.startswith(("GIT_", "XDG_"))}
    env |= {"HOME": str(home), "GIT_CONFIG_NOSYSTEM": "1"}
    author = ["-c", "user.name=Demo", "-c", "user.email=demo@example.com"]
    for args in (["init"], ["checkout", "-b", "main"], ["add", "."], [*author, "commit", "-m", "Open the shop"]):
        subprocess.run([git, *args], cwd=project, env=env, check=True, capture_output=True)


def _banner(colour: tuple[int, int, int], width: int = 320, height: int = 96) -> bytes:
    """Return a PNG of slanting stripes."""

    def chunk(kind: bytes, data: bytes) -> bytes:
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    stripes = (bytes(colour) * 24 + bytes(part + 40 for part in colour) * 24) * width
    rows = b"".join(b"\0" + stripes[3 * row : 3 * (row + width)] for row in range(height))
    header = struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")
