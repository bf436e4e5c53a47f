"""How much the chat hears in a week in which nothing goes wrong."""

from tests.sheetcast.served import CHAT, OPERATOR
from tests.support.project import topics


def test_nine_approved_videos_on_three_platforms_bring_at_most_twelve_messages(serve):
    def render_and_approve():
        project.create()
        while cards := project.cards():
            for card in cards:
                project.telegram.press(card, "Approve", OPERATOR)
            project.poll()
            project.create()

    names = [*(f"Short {n}" for n in range(10)), *(f"Talk {n}" for n in range(3))]
    project = serve(
        topics(*names, lanes=[""] * 10 + ["long"] * 3),
        set_up=False,
        lane={"slots": ["18:00"], "approval": True},
        default_lanes=["main"],
        creator={"buffer": 1},
        telegram={"chat": CHAT, "operators": [OPERATOR], "announce": True},
    )
    followers = {name: {"kind": "folder", "path": name, "follows": "main"} for name in ("site", "archive")}
    project.configure(lanes={"long": project.table["lanes"]["main"] | {"slots": ["tue,fri 15:00"]}, **followers})
    project.set_up().clock.go_to(10)
    project.watch(only_if_due=True)
    render_and_approve()
    for day in range(7):
        for hour in (15, 18) if day in (1, 4) else (18,):
            project.clock.go_to(hour)
            project.publish()
        render_and_approve()
        project.clock.go_to(0)
    project.clock.go_to(9, 30)
    project.watch(only_if_due=True)

    cards = [message for message in project.sent() if message.file]
    assert sum(bool(card.links) for card in cards) == len(project.public()) == 9
    assert len(cards) == len(project.renderer.rendered) and 9 + len(project.sent()) - len(cards) <= 12
    assert "9 videos went out" in project.sent()[-1].text


def test_an_empty_queue_is_told_once_and_then_daily_only_when_under_three_days_are_covered(start):
    project = start(topics(*(f"Short {n}" for n in range(6))), lane={"slots": ["18:00"]}, creator={"buffer": 6})
    project.create()
    assert "The finished videos last until Sat 9 Jan." in project.told("Queue empty")[0]
    told = []
    for day in range(5):
        project.clock.go_to(18, 1 + day)
        project.publish()
        project.clock.advance(hours=1)
        told.append(len(project.told("Queue empty")))
    assert told == [1, 1, 1, 2, 3]


def test_an_empty_queue_is_news_again_only_after_it_was_refilled_for_days(serve):
    project = serve(topics(*(f"Short {n}" for n in range(4))), lane={"slots": ["sun 18:00"]}, creator={"buffer": 5})
    project.create()
    project.ask("/add Moss")
    project.cycle()
    assert len(project.renderer.rendered) == 5 and len(project.sent("Queue empty")) == 1

    project.ask("/add Fern")
    for _ in range(2):
        project.clock.advance(days=2)
        project.cycle()
    assert len(project.renderer.rendered) == 5 and len(project.sent("Queue empty")) == 1
    project.configure(creator={"buffer": 6})
    assert [message.text[:11] for message in project.cycle().sent("Queue empty")] == ["Queue empty"] * 2


def test_an_empty_queue_with_no_video_left_is_recalled_a_day_later_though_a_topic_came_between(serve):
    project = serve(topics()).cycle()
    project.ask("/add Moss")
    assert project.cycle().public() == ["Moss"] and len(project.sent("Queue empty")) == 1
    project.clock.advance(days=1)
    assert "No finished video is left" in project.cycle().sent("Reminder. Queue empty")[0].text
