"""The conversation off the tutorial's path: other sheets, wrong answers, faults and second thoughts."""

import json
import tomllib

import pytest

from core.model.failures import Misconfigured
from creator.service_settings import DEFAULT_URLS
from sheetcast import settings
from sheetcast.commands import login
from sheetcast.guide import kinds, reading
from sheetcast.guide.draft import as_text
from tests.docs.pages import ROOT
from tests.fakes import feed as feeds
from tests.fakes.cloud import Reply
from tests.fakes.oauth import CLIENT
from tests.sheetcast.served import CHAT
from tests.support.project import ROBOT

NEW_SHEET = [["topic", "status"], ["Moss"], ["Ferns"]]


def interrupt():
    raise KeyboardInterrupt


def test_with_a_relay_it_needs_no_oauth_client_and_no_bot(person):
    someone = person(NEW_SHEET)
    ended = someone.init({"systemd": "y"}, "--answer", "main.slots=weekdays 9am", "--answer", "aproval=no")
    lane = someone.settings["lanes"]["main"]
    assert ended.code == 0 and ROBOT in ended.out and "No question wanted these answers: aproval" in ended.out
    assert (lane["kind"], lane["platform"], lane["slots"]) == ("upload-post", "youtube", ["mon-fri 09:00"])
    assert 'First release: Mon 4 Jan 09:00, "Moss", on YouTube' in ended.out and "telegram" not in someone.settings
    assert not someone.times_asked("goes out at") and not someone.times_asked("Is it a topic")
    (unit,) = (someone.project.folder / "config/systemd/user").iterdir()
    assert f'--config "{someone.folder}/sheetcast.toml" run' in unit.read_text() and f"--now {unit.name}" in ended.out
    assert someone.init().code == 2


def test_without_a_yes_nothing_can_run_and_the_yes_is_asked_for_again(person):
    someone = person(NEW_SHEET)
    assert someone.init({"Go live": ["not yet", ""]}).code == 1 and someone.times_asked("Go live") == 2
    assert not (someone.folder / "sheetcast.toml").exists()
    someone.project.tab.insert_row(2, ["Ivy"])
    ended = someone.init()
    assert ended.code == 0 and '"Ivy", on YouTube' in ended.out and len(someone.asked) == 2


def test_wrong_answers_are_explained_and_asked_for_again(person):
    someone = person(NEW_SHEET)
    project = someone.project
    (web := project.folder / "web.json").write_text(json.dumps({"web": CLIENT}))
    token, key = project.telegram.token, project.cloud.social["upload-post"].key
    project.telegram.say(CHAT, 7, "/start")
    project.telegram.say(CHAT, 8, "/start")
    project.telegram.say(666, 666, "/start")
    script = {
        "sheet's address": [
            "",
            "https://example.org/",
            "Topics",
            f"docs.google.com/spreadsheets/u/1/d/{project.book.id}",
        ],
        "Drag Google's": ['{"type": "service_account",', str(web), str(project.folder / "google.json")],
        "time zone": ["CEST+2", "new york"],
        "goes to": ["youtube, tictok", "YouTube and Tik Tok"],
        "Upload-Post key": [token, "https://example.org", "wrong-key-0123", key],
        "bot's token": [key, "1:wrong", token],
        "Who may": "some",
        "Which of them": ("8",),
    }
    ended = someone.init(script)
    for words in ("not a Google Sheet", "no such file", "Web application", "mean tiktok?", "refused the bot's token"):
        assert words in ended.out
    assert not [call for call in project.calls("upload-post") if token in str(call.headers)]
    assert "wrong-key-0123" not in ended.text + (someone.folder / "secrets.env").read_text()
    assert ended.out.count("not a Google Sheet") == 2
    assert "HTTP 401" in ended.out and "restart" not in ended.out
    written = someone.settings
    assert written["timezone"] == "America/New_York" and written["lanes"]["tiktok"]["follows"] == "main"
    assert (written["telegram"]["chat"], written["telegram"]["operators"]) == (CHAT, [8])


def test_an_earlier_answer_can_be_changed(person):
    someone = person(NEW_SHEET)
    script = {
        "goes to": ["x", "tiktok"],
        "goes out at": ["back", "8:00", "18:00"],
        "Which answer": ["main.platforms", "main.slots"],
        "Go live": ["n", "y"],
        "What now?": "change",
    }
    assert someone.init(script).code == 0
    lane = someone.settings["lanes"]["main"]
    assert (lane["platform"], lane["slots"], someone.times_asked("sheet's address")) == ("tiktok", ["18:00"], 1)


def test_narrated_answers_for_each_kind_and_can_be_taken_back(person):
    someone = person([["topic", "status", "Format"], ["Moss", "", "Short"], ["Ferns", "", "Long"]])
    script = {"Short goes to": ["back", ""], "Which answer": "Short.recipe", "writer's address": interrupt}
    ended = someone.init(script, "--narrated")
    assert "Short is: Narrated" in ended.out and "Long is: Narrated" in ended.out
    assert (someone.times_asked("Short is:"), someone.times_asked("Long is:")) == (1, 0)
    assert "Short is: Silent title cards" in someone.init(script, "--narrated").out


def test_an_outage_costs_no_answer_and_no_key(person):
    someone = person(NEW_SHEET)
    cloud = someone.project.cloud
    cloud.fail("upload-post", Reply(503), times=None)
    assert someone.init({"What now?": ["again", "stop"]}).code == 1
    cloud.heal()
    assert someone.init().code == 0 and not someone.times_asked("Upload-Post key")


def test_a_refusal_of_a_key_from_an_earlier_run_says_which_key_it_means(person):
    someone = person(NEW_SHEET)
    assert "saved in secrets.env was tried" not in someone.init({"Upload-Post key": ["wrong-key", interrupt]}).out
    ended = someone.init()
    assert ended.code == 0 and "saved in secrets.env was tried" in ended.out


def test_a_sign_in_that_has_ended_by_the_next_day_is_made_again(person, monkeypatch):
    someone = person(NEW_SHEET)
    (client := someone.project.folder / "download.json").write_text(json.dumps({"installed": CLIENT}))
    sign_ins = []

    def paste(ask, address):
        sign_ins.append(address)
        return f"http://localhost:1/?code=code-main&state={address.partition('state=')[2].partition('&')[0]}"

    monkeypatch.setattr(login, "_ask_for_address", paste)
    assert someone.init({"Drag Google's": str(client), "Go live": "n"}).code == 1
    client.unlink()
    someone.project.cloud.revoke()
    assert someone.init().code == 0 and len(sign_ins) == 4


def test_a_sheet_that_another_folder_runs_is_refused(person):
    someone = person(NEW_SHEET)
    someone.project.set_up()
    ended = someone.init()
    assert ended.code == 1 and "already runs this sheet" in ended.out


def test_an_empty_tab_and_unknown_headers_are_asked_about(person):
    someone = person([])
    tab = someone.project.tab

    def type_topics():
        tab.append(["Wer", "Worum"], ["Ana", "Moos"], ["Ben", "Farn"])
        return "again"

    ended = someone.init({"What now?": type_topics, "has the topics": "Worum", "No column says": "unused"})
    assert "tab is empty" in ended.out and someone.settings["sheet"]["columns"] == {"topic": "Worum"}
    assert "Would publish 2 of 2 rows" in ended.out


def test_wrong_guesses_can_be_corrected_and_doubtful_rows_stay_back(person):
    rows = [
        ["Idea", "Status", "Visibility", "Edit status", "Type"],
        ["Moss", "done", "private", "done", "Fact"],
        ["Ferns", "Pending", "private", "done", "Fact"],
        ["Ivy", "Pending", "private", "in progress", "Quiz"],
        ["Lichen", "maybe", "private", "done", "Quiz"],
    ]
    someone = person(rows)
    script = {
        "Is that right": "n",
        '"Visibility"': "ignore",
        '"Type" says': "n",
        'status "done"': "used",
        'says "done"': "y",
    }
    assert someone.init(script | {"Go live": "n"}).code == 1
    ended = someone.init()
    assert len(someone.asked) == 2, someone.asked
    sheet = someone.settings["sheet"]
    assert sheet["words"] == {"unused": ["Pending"], "used": ["done"]}
    assert set(sheet["ignore"]) == {"Visibility", "Edit status", "Type"}
    assert [row["status"] for row in someone.project.rows()] == ["done", "Pending", "hold", "maybe"]
    assert "Would publish 1 of 4 rows" in ended.out and '"Ferns", on YouTube' in ended.out


def test_every_recipe_can_be_chosen_and_none_leaks_into_another(person, models, monkeypatch):
    names = ["prompt-to-clip", "picture-to-clip", "avatar", "drive-folder", "news-shorts", "own-topics"]
    someone = person([["topic", "status", "Format"], *([f"On {name}", "", name] for name in names)])
    folder = someone.project.cloud.drive.add_folder("Finished")
    monkeypatch.setitem(DEFAULT_URLS, "pexels", models.url)
    with feeds.serve() as feed:
        script = {f"{name} is:": name for name in names} | {
            "prompt-to-clip goes to": "youtube, pinterest",
            "no AI label": "y",
            "address:": f"{models.url}/v1",
            "feed's address": feed.source()["url"],
            "model:": "model",
            "Which voice": "openai",
            "voice's name": "low",
            "Drive folder": f"https://drive.google.com/drive/folders/{folder.id}",
            "channel about": "Odd plants",
            "The id of": "abc",
        }
        script |= {f"{service} key": "key-of-a-service" for service in ("fal", "kie.ai", "HeyGen", "Pexels")}
        script["Your sheet's address"] = someone.project.book.id
        ended = someone.init(script)
    assert ended.code == 0, ended.out
    written = settings.load(someone.folder / "sheetcast.toml")
    for name in names:
        assert written.creator_for(name).write == kinds.recipe(name)["creator"].get("write", {})
    assert {name: source.lanes for name, source in written.sources.items()} == {
        "drop": ["drive-folder"],
        "news": ["news-shorts"],
        "ideas": ["own-topics"],
    }
    pinterest = written.lanes["pinterest"]
    assert pinterest.board == "7001" and pinterest.allow_unlabelled and written.lanes["avatar"].synthetic_media
    assert someone.times_asked("fal key") == someone.times_asked("writer's address") == 1


def leaves(table, path=()):
    if not isinstance(table, dict | list):
        return {path: table}
    inner = table.items() if isinstance(table, dict) else enumerate(table)
    return {at: leaf for key, value in inner for at, leaf in leaves(value, (*path, key)).items()}


@pytest.mark.parametrize(
    "file", sorted(ROOT.glob("examples/recipes/*/sheetcast.toml")), ids=lambda file: file.parent.name
)
def test_the_recipes_on_offer_agree_with_the_examples(file):
    example, offered = tomllib.loads(file.read_text()), kinds.recipe(file.parent.name)
    asked = {
        "writer",
        "voice",
        "length",
        "brief",
        "key_env",
        *(path.split(".")[-1] for path in offered.get("asks", {})),
    }

    def fixed(table):
        found = leaves({name: table.get(name, {}) for name in ("creator", "sources")})
        return {path: value for path, value in found.items() if asked.isdisjoint(path)}

    assert fixed(offered) == fixed(example)
    assert offered.get("synthetic_media", False) == ("synthetic_media" in file.read_text())
    assert tomllib.loads(as_text(example)) == example


def test_the_settings_keep_any_text_of_the_users():
    odd = 'A "b" # c\\ = [d].\n'
    table = {"sheet": {"columns": {"topic": odd}}, "lanes": {odd: {"creator": {"write": {"title": odd * 20}}}}}
    assert tomllib.loads(as_text(table)) == table


@pytest.mark.parametrize(
    ("typed", "read"),
    [
        ("6pm", "daily 18:00"),
        ("9:00 and 18.30", "daily 09:00, daily 18:30"),
        ("Tuesday and Friday at 3 pm", "tue,fri 15:00"),
        ("Mondays and Thurs. at 5.30pm", "mon,thu 17:30"),
        ("every Monday through Friday 9am, every day 20:00", "mon-fri 09:00, daily 20:00"),
        ("mon to fri 9:00, 12am; sat 12:00", "mon-fri 09:00, mon-fri 00:00, sat 12:00"),
    ],
)
def test_times_are_read_as_people_type_them_and_again_when_saved(typed, read):
    assert kinds._slots(typed) == kinds._slots(read) == read


@pytest.mark.parametrize(
    "typed", ["6", "25:00", "13pm", "daily", "often 9:00", "monthly 9:00", "18:00 tue", "9:00, 9:05", "1800"]
)
def test_an_unclear_time_is_refused(typed):
    with pytest.raises(Misconfigured):
        kinds._slots(typed)


def test_a_column_is_shown_by_its_statuses_and_not_by_their_spellings():
    assert reading._commonest(["Live", "LIVE", "LIVE", "Queued", "queued", "scrapped"]) == "LIVE, Queued, scrapped"


def test_a_length_that_a_platform_would_refuse_is_refused_at_once():
    assert kinds._length(["youtube"], "8 minutes") == "8m"
    with pytest.raises(Misconfigured, match="X takes"):
        kinds._length(["youtube", "x"], "8m")


def test_old_links_are_recorded_on_their_own_platforms_and_posted_nowhere(person):
    rows = [
        ["Idea", "Done?", "Link to post"],
        ["Moss", "posted", "https://www.tiktok.com/@garden/video/71"],
        ["Ferns", "posted", "https://www.instagram.com/reel/Rx2/"],
        ["Ivy", "", "https://www.instagram.com/reel/Rx3/"],
        ["Oaks", "posted", "https://x.com/garden/status/74"],
        ["Lichen", "to do"],
    ]
    someone = person(rows)
    ended = someone.init({"goes to": "tiktok, instagram", "Link to post column": "url"})
    assert 'It is not sure of "Link to post", and asks about that next' in ended.out
    assert "Recorded 3 links" in ended.out and "Not recorded: 1 link" in ended.out and "Row 5, Oaks" in ended.out
    assert "Would publish 1 of 5 rows" in ended.out and '"Lichen", on TikTok and Instagram' in ended.out
    project = someone.project
    project.folder, project.table = someone.folder, someone.settings
    ferns, ivy = (project.row(topic, "idea")["row_id"] for topic in ("Ferns", "Ivy"))
    with project.worker() as app:
        intents = app.ledger.intents.of([ferns, ivy])
    assert [(intent.lane, intent.state) for intent in intents] == 2 * [("instagram", "released")]
