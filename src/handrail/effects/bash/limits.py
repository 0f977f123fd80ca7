"""How much bash is followed. Past a `MAX_`, the call is refused."""

from handrail.effects.scene import Scene
from handrail.errors import LimitError

MAX_ROUNDS = 10_000  # of all the loops in a call
MAX_CALL_DEPTH = 24  # of functions, `eval` and `source`
MAX_VARIABLES = 2_000
MAX_BRACE_WORDS = 20_000

# What work costs in the scene's steps, each of which stands for a few microseconds.
COMMAND_STEPS = 8
ITEMS_PER_STEP = 200  # of a table that is copied, or characters of a text


def count_round(scene: Scene) -> None:
    scene.memory[count_round] = rounds = scene.memory.get(count_round, 0) + 1
    if rounds > MAX_ROUNDS:
        raise LimitError(f"its loops go round more than {MAX_ROUNDS} times")
