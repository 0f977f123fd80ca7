"""Finds the tests that are slow by their nature, so that nobody has to mark them."""

import functools
import inspect
from types import CodeType

# Whatever calls one of these, itself or through the tests' own functions, starts a sandbox, a Python or many processes.
COSTLY = {"confinement", "World", "at_every_step", "race", "run_state_machine_as_test", "executable"}
# Files that compare with a real program, push a limit, or go through a long table at a tenth of a second a row.
SLOW_FILES = (
    "test_against_*.py",
    "test_limits.py",
    "tests/test_package.py",
    "tests/web/*.py",
    "accidents/test_foreseen.py",
    "actions/test_rewinds.py",
    "cli/test_history.py",
    "git/test_losses.py",
    "guard/test_balanced.py",
    "guard/test_notices.py",
    "history/test_forgetting.py",
    "history/test_retention.py",
    "history/home/*.py",
    "hosts/test_dialects.py",
    "hosts/test_installers.py",
    "hosts/test_slash.py",
    "bash/test_generated.py",
    "code/test_libraries.py",
    "git/test_commits.py",
    "guard/test_approvals.py",
    "history/test_git_rewinds.py",
    "history/test_planning.py",
    "hosts/test_doctor.py",
    "hosts/test_hook.py",
    "hosts/test_repair.py",
    "dsh/test_installer.py",
    "dsh/test_old_plugin_*.py",
    "config/test_legacy.py",
    "config/test_recovery.py",
    "serve/test_mcp.py",
    "store/test_salvage.py",
)


def is_slow(item):
    if any(map(item.path.match, SLOW_FILES)):
        return True
    function = getattr(item, "function", None)
    if item.get_closest_marker("host") or getattr(function, "is_hypothesis_test", False):
        return True
    return inspect.isfunction(function) and _is_costly(function)


@functools.cache
def _is_costly(test):
    seen, waiting = {test}, [test]
    while waiting:
        function = waiting.pop()
        names = _names(function.__code__)
        if names & COSTLY or _runs_the_cli(function, names):
            return True
        called = {inspect.unwrap(one) for one in map(function.__globals__.get, names) if inspect.isfunction(one)}
        ours = {one for one in called if one.__module__.startswith("tests.")} - seen
        seen |= ours
        waiting += ours
    return False


def _runs_the_cli(function, names):
    """As `box.handrail(...)`, and not as the name of the package."""
    return "handrail" in names and "box" in function.__code__.co_varnames + function.__code__.co_cellvars


def _names(code):
    return set(code.co_names).union(*(_names(inner) for inner in code.co_consts if isinstance(inner, CodeType)))
