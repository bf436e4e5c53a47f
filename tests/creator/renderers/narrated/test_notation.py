from pathlib import Path

import pytest

from creator.renderers.narrated.markup import without_emphasis
from creator.renderers.narrated.notation import ScriptMistake, read_scenes
from creator.renderers.narrated.script import Scene

EXAMPLES = sorted((Path(__file__).parents[4] / "examples/narrated").glob("*.txt"))


def test_each_direction_holds_until_the_next():
    text = "Go.\n# 5. Ladybird\n[show: a leaf]\nOne.\n[pause 3s]\n[Voice: wren] Two.\n#\n[show: my [1].JPG]\nThree."
    assert read_scenes(text) == [
        Scene("Go."),
        Scene("One.", "a leaf", headline="5. Ladybird"),
        Scene("", "a leaf", headline="5. Ladybird", silence=3, keeps_picture=True),
        Scene("Two.", "a leaf", headline="5. Ladybird", voice="wren", keeps_picture=True),
        Scene("Three.", file="my [1].JPG", voice="wren"),
    ]


@pytest.mark.parametrize(
    ("typed", "seconds"), [("pause 3", 3), ("PAUSE: 1,5 seconds", 1.5), ("pause 500ms", 0.5), ("pause 30s", 30)]
)
def test_a_pause_may_be_typed_loosely_and_amid_a_line(typed, seconds):
    scenes = read_scenes(f"Wait [{typed}] for it.")
    assert [(scene.say, scene.silence) for scene in scenes] == [("Wait", 0), ("", seconds), ("for it.", 0)]


def test_a_headline_or_a_picture_that_no_words_follow_is_still_shown():
    scenes = read_scenes("# Title\n## Part [show: a]\nHi.\n[show: b]\n# Subscribe")
    seen = [(scene.headline, scene.show, scene.silence) for scene in scenes]
    assert seen == [("Title", "a", 2), ("Part", "a", 0), ("Subscribe", "b", 2)]


@pytest.mark.parametrize("show", ["a.png", '"clips/b.MOV"', "https://example.com/x", "drive.google.com/file/d/1/view"])
def test_a_link_or_a_picture_s_name_is_a_file(show):
    assert read_scenes(f"[show: {show}]\nHi.") == [Scene("Hi.", file=show)]


@pytest.mark.parametrize(
    ("line", "quoted"),
    [
        ("[upbeat music]", "[upbeat music]"),
        ("[Cut to a wall] Look.", "[Cut to a wall]"),
        ("Look. [zoom in] It grows.", "[zoom in]"),
        ("Look here [laughs]", "[laughs]"),
        ("**[Scene 1]**", "[Scene 1]"),
        ("(upbeat music)", "(upbeat music)"),
        ("(Cut to a wall.) Look.", "(Cut to a wall.)"),
        ("【音楽】苔です。", "【音楽】"),
        ("[pause]", "[pause 3s]"),
        ("[pause 3s", "[pause 3s]"),
        ("[pause -3s]", "[pause -3s]"),
        ("[pause 31s]", "[pause 31s]"),
        ("[pause 1 min]", "[pause 1 min]"),
        ("[pause 20s]\n[pause 20s]", "over 30 seconds"),
        ("[pause 30s] Hi.\n" * 41, "20 minutes"),
        ("[show:]", "[show: a red door]"),
        ("[show a wall]", "[show a wall]"),
        ("[show: me.heic]", "JPEG"),
        ("Narrator: Look.", "Narrator:"),
        ("**Voice-over (calm):** Look.", "Voice-over (calm):"),
        ("🎬 Hook (0-3s): Look.", "Hook (0-3s):"),
        ("Main point (10-20s): Look.", "Main point (10-20s):"),
        ("Person 2: look.", "Person 2:"),
        ("Alice: Look.\nBob: Where?\nAlice: Here.", "Alice:"),
        ('**Dr. Émile (softly):** "Look."\nDr. Émile: Here.', "Dr. Émile:"),
        ("Bob: Look.\n[voice: wren] BOB: look.", "BOB:"),
        ("Alice:\nLook.\nAlice:", "Alice:"),
        ("*music*", "*music*"),
        ("Look. *door slams* It grows.", "*door slams*"),
        ("*Upbeat music plays*", "*Upbeat music plays*"),
        ("Look here *laughs*", "*laughs*"),
        ("[show: a wall] *sighs*", "*sighs*"),
        ("Scene 2", "Scene 2"),
        ("Narrator 1: Look.", "Narrator 1:"),
        ("**Hook**", "Hook"),
        ("0:00 - Intro", "0:00 - Intro"),
        ("Sure! Here's a 30-second script:", "Here's a 30-second script:"),
        ('Look. <break time="1s"/> It grows.', "<break"),
        ("{pause}", "{pause}"),
        ("[show: a wall] On-screen text: Look", "On-screen text:"),
        ("#moss #garden", "#moss #garden"),
        ("# " + "long " * 30, "headline"),
        ("a" * 20_000, "20,000"),
    ],
    ids=lambda text: text[:20],
)
def test_what_can_t_be_followed_is_quoted(line, quoted):
    with pytest.raises(ScriptMistake) as mistake:
        read_scenes(f"Moss is soft.\n{line}\nIt drinks.")
    assert quoted in str(mistake.value)


@pytest.mark.parametrize(
    "line",
    [
        "Remember: moss (a plant) needs shade.",
        "She wrote that it [the lawn] died.",
        "It died [sic].",
        "#1 garden myth, says #moss.",
        "(It really does.)",
        "Tip 2: Music helps.",
        "Darwin (1809-1882): a quiet man.",
        "The narrator: nobody knows.",
        "Hook it up.",
        "Remember: Moss needs shade.",
        "Fun Fact: It drinks fog.",
        "Mercury: the smallest planet.",
        "Price: $5.",
        "She said: Look.",
        "At 9:30 it opens.",
    ],
)
def test_brackets_colons_and_hashtags_within_a_sentence_are_words(line):
    assert read_scenes(line) == [Scene(line)]


@pytest.mark.parametrize(
    "lines",
    [
        ["Six: Ferns.", "Fourth: Ivy.", "Monday:", "Source: NASA.", "Mercury: The smallest", "Tipp: Moos ist alt."],
        ["Q: What is moss?", "A: Paris", "Correct: It is a plant."] * 2,
        ["Myth: It has roots.", "Fact: It has none."] * 2,
    ],
)
def test_a_list_or_a_quiz_is_not_taken_for_a_dialogue(lines):
    assert [scene.say for scene in read_scenes("\n".join(lines))] == lines


@pytest.mark.parametrize(
    "line", ["**Beat the heat**", "**subscribe now**", "I love **music**", "*Music is life*", "*I love music*"]
)
def test_bold_words_and_a_starred_sentence_are_spoken(line):
    assert read_scenes(line) == [Scene(line.replace("*", ""))]


def test_a_cell_is_cut_into_scenes_with_every_word_kept():
    first = "Hi. This is the story of the famous, patient Dr. Moss, e.g. of her garden in Feb. 1995."
    text = f"{first} Look!\n\nA new line." + " on" * 150
    scenes = [scene.say for scene in read_scenes(text)]
    assert scenes[:2] == [first, "Look!"]
    assert " ".join(scenes).split() == text.split() and max(map(len, scenes)) < 310


def test_emphasis_is_not_read_aloud():
    assert without_emphasis('- **Very** *old*, **"soft"**: 2*3*4 and 5 * 6') == 'Very old, "soft": 2*3*4 and 5 * 6'


@pytest.mark.parametrize(
    "line", ["*Music* helps.", "I love *music*.", "It is *soft*", "Look. *Really.* Look.", "**Stay curious**"]
)
def test_emphasis_is_not_taken_for_a_direction(line):
    assert read_scenes(line) == [Scene(line.replace("*", ""))]


def test_the_examples_can_be_followed():
    assert len([read_scenes(example.read_text(encoding="utf-8")) for example in EXAMPLES]) >= 7


def test_the_quotes_that_a_spreadsheet_puts_round_a_copied_cell_are_taken_off():
    assert read_scenes('"# Moss\nSay ""soft""."') == [Scene('Say "soft".', headline="Moss")]


def test_a_pause_at_the_very_start_has_the_first_headline_and_picture():
    assert read_scenes("[pause 1s]\n\u200f# Moss\n[show: wall]\nHi.") == [
        Scene("", "wall", headline="Moss", silence=1),
        Scene("Hi.", "wall", headline="Moss", keeps_picture=True),
    ]
