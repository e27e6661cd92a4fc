import threading

from models.runtime import calls
from models.runtime.calls import give_way, parse_call
from models.runtime.devices import in_threads


def test_a_large_call_waits_for_a_small_one_and_leaves_no_thread(monkeypatch):
    events, waiting, before = [], threading.Event(), threading.active_count()
    wait = calls._changed.wait
    monkeypatch.setattr(calls._changed, "wait", lambda _: waiting.set() or wait(60))

    def large():
        with parse_call(6000):
            in_threads(events.append, ["large"] * 4, 2)

    with parse_call(60):
        (thread := threading.Thread(target=large)).start()
        assert waiting.wait(60)
        in_threads(events.append, ["small"] * 4, 2)
    thread.join()
    assert events == ["small"] * 4 + ["large"] * 4 and threading.active_count() == before


def test_a_call_that_has_waited_its_share_goes_on(monkeypatch):
    monkeypatch.setattr(calls._changed, "wait", lambda seconds: waits.append(seconds))
    waits = []
    with parse_call(1), parse_call(100):
        calls._own.get().waited = 1000
        give_way()
    assert all(seconds <= 0 for seconds in waits)
