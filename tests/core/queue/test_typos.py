import pytest

from core.queue.typos import respellings


@pytest.mark.parametrize(
    ("known", "topic", "is_respelled"),
    [
        ("ivy on wals", "ivy on walls", True),
        ("freind of mosss", "friend of moss", True),
        ("ivy on walls", "ivy on walls", False),
        ("why cats sleep", "why bats sleep", False),
        ("my cat", "my car", False),
        ("tips for 2026", "tips for 2027", False),
        ("ivy on walls", "ivy on walls again", False),
        ("plants for monday", "plants for march", False),
    ],
)
def test_a_respelling_differs_by_a_letter_in_a_word(known, topic, is_respelled):
    assert bool(respellings([topic], [known])) is is_respelled
