import threading

from handrail.serve.pool import Server
from handrail.settings.values import Layer


def test_a_slow_request_holds_up_no_other_and_each_has_a_guard_of_its_own(box):
    server, together, stores = Server((), str(box.state)), threading.Barrier(3, timeout=30), []

    def answer(_request):
        with server.guard(box.env) as guard:
            together.wait()
            stores.append(guard.store)

    server.serve(range(3), answer)
    assert len(set(map(id, stores))) == 3


def test_a_guard_is_used_again_with_each_requests_environment_and_settings(box):
    server = Server((), str(box.state))
    with server.guard(box.env | {"WHO": "one"}) as guard:
        store = guard.store
    with server.guard(box.env | {"WHO": "two"}) as guard:
        assert (guard.store, guard.locations.env["WHO"]) == (store, "two")
    with server.guard(box.env, [Layer("a row", {"maxFilesPerTurn": 2})]) as guard:
        assert guard.settings.max_files_per_turn == 2
