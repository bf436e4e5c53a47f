from core.wording.common import abridged


def test_what_is_left_out_is_counted():
    assert abridged(["a", "b"], 2) == ["a", "b"] and abridged([], 2) == []
    assert abridged(["a", "b", "c"], 2) == ["a", "b", "and 1 more"]
    assert abridged(["a"], 2, of=1201) == ["a", "and 1,200 more"]
