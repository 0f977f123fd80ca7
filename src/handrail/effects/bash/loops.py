"""Following loops: round by round while that is known, and otherwise until another round would add nothing."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from handrail.effects.bash.courses import Bypass, alike, blur, each, merged, split, tested, width
from handrail.effects.bash.shell import Courses, Shell, Status
from handrail.effects.bash.streams import Source
from handrail.effects.bash.text import SOMETHING, certain
from handrail.effects.bash.words import Expander
from handrail.effects.command import UNKNOWN, UNKNOWN_STREAM
from handrail.effects.scene import Scene
from handrail.syntax.bash import tree

# After a few rounds that may each be the last, what a loop keeps changing counts as unknown, for so many more.
_BLURRED_ROUNDS = 3
# It does too, with the rest of the loop's input, after so much work in which no file changed.
_IDLE_STEPS = 30_000
_FEW_ITEMS = 8  # cost no more to follow one by one


class _Progress:
    def __init__(self, scene: Scene) -> None:
        self._scene, self._changes, self._since = scene, scene.changes, scene.steps

    def idle_steps(self) -> int:
        """Return the work done since a call of this last found a new effect."""
        if self._scene.changes != self._changes:
            self._changes, self._since = self._scene.changes, self._scene.steps
        return self._scene.steps - self._since


def follow_for(node: tree.For, shell: Shell) -> Courses:
    expander, progress = Expander(shell), _Progress(shell.scene)
    items, *others = expander.readings(node.words)
    items += sorted({item for other in others for item in other} - {*items})
    courses = [shell] if items else shell.ending(0)

    def take(item: str, courses: Courses) -> Courses:
        for course in courses:
            course.set(node.name, SOMETHING if item == UNKNOWN else item)
            course.status = course.status if certain(item) else None
        return courses

    with Bypass(shell.process) as left:
        if others or node.selects or expander.doubtful:
            left.add(shell.fork().ending(0))
        for index, item in enumerate(items):
            if not (courses := merged(courses)):
                break
            if progress.idle_steps() > _IDLE_STEPS and len(items) - index > _FEW_ITEMS:
                courses = _repeat(partial(take, UNKNOWN), node.body, None, courses)
                break
            if certain(item):
                courses = _round(node.body, take(item, courses), left)
            else:  # it may be no item, or several
                courses = left.running(_repeat(partial(take, item), node.body, None, courses))
    return courses + left.courses


def follow_while(node: tree.While, courses: Courses) -> Courses:
    return _repeat(partial(tested, node.condition), node.body, node.step, courses)


def _repeat(test: Callable[[Courses], Courses], body: tree.Node, step: tree.Node | None, courses: Courses) -> Courses:
    scene = courses[0].scene
    progress, patience = _Progress(scene), width(scene)
    status: Status = 0
    with Bypass(courses[0].process) as left:
        while courses and patience > -_BLURRED_ROUNDS:
            before, gone = [shell.fork() for shell in courses], left.courses
            going, ending, halted = split(test(courses))
            left.add([course for shell in ending for course in shell.ending(status)] + halted)
            courses, status = _round(body, going, left), None
            courses = merged(tested(step, courses) if step else courses)
            idle, may_end = progress.idle_steps(), left.courses is not gone
            if not courses or (idle and all(any(alike(shell, old) for old in before) for shell in courses)):
                if may_end or not courses:
                    return left.courses
                break
            if idle > _IDLE_STEPS and patience > 0:
                courses, patience = each(courses, _forget_input), 0
            elif patience <= 0 or (may_end and courses[0].offsets == before[0].offsets):
                patience -= 1
            if patience <= 0:
                for other in courses[1:] + before:
                    blur(courses[0], other)
                courses = courses[:1]
    scene.gap("it is not known when a loop ends")
    return courses + left.courses


def _forget_input(shell: Shell) -> Courses:
    read = [number for number, end in shell.descriptors.items() if end in shell.offsets]
    shell.descriptors = {**shell.descriptors, **dict.fromkeys(read, Source(UNKNOWN_STREAM))}
    return [shell]


def _round(body: tree.Node, courses: Courses, left: Bypass) -> Courses:
    """Follow a loop's body once, and return the courses that go round again."""
    if not courses:
        return courses
    courses[0].scene.step(4)
    for shell in courses:
        shell.loops += 1
    again: Courses = []
    leaving: Courses = []
    for shell in courses[0].process.follow(body, courses):
        goes_on = not shell.halt or (shell.halt, shell.levels) == ("continue", 1)
        shell.loops -= 1
        if shell.levels:
            shell.levels -= 1
            shell.halt = shell.halt if shell.levels else ""
        (again if goes_on else leaving).append(shell)
    left.add(leaving)
    return again
