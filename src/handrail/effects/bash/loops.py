"""Following loops: round by round while that is known, and otherwise until another round would add nothing."""

from __future__ import annotations

from handrail.effects.bash.courses import Bypass, alike, blur, merged, split, tested
from handrail.effects.bash.fields import readings
from handrail.effects.bash.limits import count_round
from handrail.effects.bash.shell import Courses, Shell
from handrail.effects.bash.text import SOMETHING, certain
from handrail.effects.bash.words import Expander
from handrail.effects.command import UNKNOWN
from handrail.syntax.bash import tree

# A `while` loop with no end in sight is followed for so many rounds; then what it keeps changing counts as unknown.
_IDLE_ROUNDS = 200  # that change no file
_OPEN_ROUNDS = 8  # that may be the last


def follow_for(node: tree.For, shell: Shell) -> Courses:
    expander = Expander(shell)
    items, *others = readings(shell, expander.words(node.words))
    # What is not known may be no item, or several.
    vague = [SOMETHING if item == UNKNOWN else item for item in items if not certain(item)]
    items = [SOMETHING if item == UNKNOWN else item for item in items] + vague
    items += sorted({item for other in others for item in other} - {*items})
    courses = shell.ending(0)
    with Bypass(shell.process) as left:
        if vague or node.selects or expander.doubtful:
            left.add([shell.fork()])
        for item in items:
            if not (courses := merged(courses)):
                break
            count_round(shell.scene)
            for course in courses:
                course.set(node.name, item)
            courses = _round(node.body, courses, left)
    return courses + left.courses


def follow_while(node: tree.While, courses: Courses) -> Courses:
    scene, patience = courses[0].scene, 1.0
    status: int | None = 0
    with Bypass(courses[0].process) as left:
        while courses:
            count_round(scene)
            before, changes, gone = [shell.fork() for shell in courses], scene.changes, left.courses
            going, ending, halted = split(tested(node.condition, courses))
            left.add([course for shell in ending for course in shell.ending(status)] + halted)
            courses, status = _round(node.body, going, left), None
            courses = merged(tested(node.step, courses) if node.step else courses)
            idle = scene.changes == changes
            if idle and all(any(alike(shell, old) for old in before) for shell in courses):
                if left.courses is gone and courses:
                    break
                return left.courses
            if courses and courses[0].offsets == before[0].offsets:
                patience -= 1 / _OPEN_ROUNDS if left.courses is not gone or patience <= 0 else idle / _IDLE_ROUNDS
            if patience < -0.5:
                break
            if patience <= 0 and courses:
                for other in courses[1:] + before:
                    blur(courses[0], other)
                courses = courses[:1]
    if courses:
        scene.gap("it is not known when a loop ends")
    return courses + left.courses


def _round(body: tree.Node, courses: Courses, left: Bypass) -> Courses:
    """Follow a loop's body once, and return the courses that go round again."""
    if not courses:
        return courses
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
