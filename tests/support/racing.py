"""Many processes putting calls to the guard at the same moment."""

import multiprocessing

from handrail import Call, Guard


def race(box, agent, actions):
    """Return each call's decision and rule."""
    processes = multiprocessing.get_context("spawn")  # a forked child must not inherit an open database
    start, answers = processes.Barrier(len(actions)), processes.Queue()
    calls = [Call(agent, f"racer-{n}", "tool", str(box.project), action) for n, action in enumerate(actions)]
    racers = [processes.Process(target=_call, args=(box.env, call, start, answers)) for call in calls]
    for racer in racers:
        racer.start()
    verdicts = [answers.get(timeout=300) for _ in racers]
    for racer in racers:
        racer.join()
    return verdicts


def _call(env, call, start, answers):
    with Guard(env=env) as guard:
        start.wait()
        verdict = guard.before_call(call)
    answers.put((verdict.decision, verdict.rule and str(verdict.rule)))
