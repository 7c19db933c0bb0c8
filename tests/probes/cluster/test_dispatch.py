from types import SimpleNamespace

from noisect import ChangeSearch
from noisect.probes.cluster.dispatch import Dispatcher


def test_the_worker_for_a_toss_does_not_depend_on_the_coin():
    """Each worker has built one side, so the side would otherwise pick the worker."""
    client = SimpleNamespace(id="", status="running", get_executor=lambda pure: None)
    search, workers = ChangeSearch("ab", switch_cost=5, confidence=0.999999, seed=0), {}
    search.ready = lambda: "ab"
    while not search.done:
        (question,) = search.ask()
        dispatcher = Dispatcher(client, plan=None)
        dispatcher._threads, dispatcher.held = {"one": 1, "two": 1}, {"one": ["a"], "two": ["b"]}
        if isinstance(question.key, list) and question.key[1][0] == "name":
            assert search.tossed == {"a", "b"}
            workers[question.subject] = dispatcher._take(search.tossed)
        search.tell(question, question.subject == "b")
    assert workers["a"] == workers["b"]
    assert dispatcher._take(["b"]) == "two"
