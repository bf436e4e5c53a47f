import pytest

from core.queue.typos import is_same_topic


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Mos", "Moss"),
        ("Sfot moss", "Soft moss"),
        ("teh fern", "the fern"),
        ("why ferns love bathrooms", "Why Ferns Love Bathrooms!"),
        ("Care of house plants", "Care of houseplants"),
        ("Moss on wall", "Moss on a wall"),
        ("Repoting cactii", "Repotting cacti"),
    ],
)
def test_a_mended_typo_is_the_same_topic(old, new):
    assert is_same_topic(old, new) and is_same_topic(new, old)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Soil, part 1", "Soil, part 2"),
        ("Soil II", "Soil III"),
        ("Vitamin A", "Vitamin C"),
        ("Cat care", "Car care"),
        ("Facts about cats", "Facts about bats"),
        ("How to grow moss on north walls indoors", "How to grow ferns on north walls indoors"),
        ("Moss", "Moss or ferns"),
        ("🌱", "🌵"),
        ("如何在阳台种植番茄", "如何在阳台种植黄瓜"),
        ("", "Moss"),
    ],
)
def test_other_words_or_numbers_are_another_topic(old, new):
    assert not is_same_topic(old, new) and not is_same_topic(new, old)
