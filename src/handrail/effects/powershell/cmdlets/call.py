"""A cmdlet, and one use of it with its parameters bound."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from handrail.effects.powershell.impact import Impact
from handrail.effects.powershell.session import FlowControl, Runspace, Sink, emit
from handrail.effects.powershell.values import Value, items, text, truth

PATHS = "Path=0 LiteralPath|PSPath|LP= Filter= Include= Exclude= Force Credential= Stream= "


@dataclass(frozen=True, slots=True)
class Cmdlet:
    run: Callable[[CmdletCall], object]
    signature: str | None = None  # see `arguments.signature`; None accepts anything
    impact: Impact = Impact.WORLD
    takes_paths: bool = False  # it runs once for each thing that is piped in, with that as its path


@dataclass(frozen=True, slots=True)
class CmdletCall:
    session: Runspace
    name: str
    values: dict[str, Value]
    rest: list[Value]
    piped: list[Value] | None
    out: Sink
    streamed: bool = False  # it runs for one piped thing, while the stages before it are still at work

    def get(self, name: str) -> Value:
        return self.values.get(name)

    def text(self, name: str) -> str:
        return text(self.values.get(name))

    def has(self, *switches: str) -> bool:
        """Tell whether one of the switches is on, or may be."""
        return any(truth(self.values.get(name)) is not False for name in switches)

    def inputs(self, name: str = "inputobject") -> list[Value]:
        return items(self.get(name)) if self.piped is None else self.piped

    def emit(self, value: Value) -> None:
        emit(self.out, value)

    @property
    def stops(self) -> bool:
        action = self.values.get("erroraction")
        return self.session.stops if action is None else text(action).lower() in ("stop", "1")

    def report(self, result: bool | None) -> bool | None:
        """Note how one step ended. An error lets the cmdlet go on, unless it was told to stop."""
        if self.streamed:
            self.session.ok = None
        elif result is False and self.stops:
            raise FlowControl("throw")
        elif result is not True and self.session.ok is not False:
            self.session.ok = result
        return result
