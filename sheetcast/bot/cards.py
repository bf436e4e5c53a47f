"""Answering a card: Approve, Change and Skip, and the reply that says what should change."""

from collections.abc import Callable

from alerts import subjects
from alerts.cards import card_of_request
from alerts.telegram import Incoming
from core.model.alert import Alert, ButtonAction, Kind, Subject
from core.model.card import Choice
from core.model.columns import Status
from core.model.failures import Failure
from core.wording import card as wording
from core.wording.steering import OTHER_TAKE, SETTLED
from sheetcast.bot.answer import Answer, NotCarriedOut
from sheetcast.running.delivery import wording as alert_wording
from sheetcast.steering import controls
from sheetcast.wiring import App


def press(app: App, incoming: Incoming, action: ButtonAction, request: Alert) -> Answer:
    """Carry out a press under a request for approval. If it works, the card says so, and no message is sent."""
    topic = app.ledger.topics.get(request.row_id)
    if topic is None or topic.take != request.facts["take"]:
        return Answer(OTHER_TAKE)
    about = subjects.subject_now(request.row_id, topic)
    if action is ButtonAction.CHANGE:
        return _ask_what_should_change(app, request, about)
    acts = {
        ButtonAction.APPROVE: lambda: controls.approve(app, about.row_id, about.take),
        ButtonAction.HOLD: lambda: controls.hold(app, about.row_id),
        ButtonAction.REDO: lambda: controls.redo(app, about),
    }
    if action not in acts:
        return Answer(SETTLED)
    text, is_on_the_card = choose(app, incoming, about, action, acts[action])
    if not is_on_the_card:
        return Answer(text, about=about)
    card = app.ledger.cards.get(about.row_id, about.take)
    if card and card.message != incoming.message:  # It is the question, or a copy that a crash has left.
        app.telegram.remove_buttons(incoming.message)
    return Answer(toast=wording.DONE[action], changes_a_card=True)


def choose(
    app: App, incoming: Incoming, about: Subject, action: ButtonAction, act: Callable[[], str]
) -> tuple[str, bool]:
    """Act on a row for the sender. Return the outcome in words, and whether its card will show it with their name.

    The name is recorded first. After a crash the update comes again, and by then the request may be gone.
    """
    ledger, request = app.ledger, open_request(app, about)
    card = card_of_request(ledger, request) if request else None
    if request is None or card is None:
        return act(), False
    choice = Choice(request.id, action, incoming.user_name)
    if card.choice != choice:
        with ledger.transaction():
            ledger.cards.record_choice(card, choice)
            ledger.history.add(about.row_id, wording.choice_in_the_history(choice.person, action))
    try:
        text = act()
    except (Failure, OSError):
        ledger.cards.record_choice(card, None)
        raise
    has_worked = _has_worked(app, about, action)
    if not has_worked:
        ledger.cards.record_choice(card, None)
    return text, has_worked and card.message is not None


def record_unhold_under_the_card(app: App, incoming: Incoming, about: Subject) -> None:
    """Record that a reply to the card brought its request back. The answer asks for approval, so nothing else need."""
    request, card = open_request(app, about), app.ledger.cards.get(about.row_id, about.take)
    is_a_reply_to_it = card is not None and incoming.reply_to is not None and card.message == incoming.reply_to
    if request and card and is_a_reply_to_it and card.request != request.id:
        app.ledger.cards.record_choice(card, Choice(request.id, ButtonAction.UNHOLD, incoming.user_name))


def open_request(app: App, about: Subject) -> Alert | None:
    requests = app.ledger.outbox.open_problems([Kind.APPROVAL])
    return next((alert for alert in requests if (alert.row_id, alert.facts["take"]) == about[:2]), None)


def _has_worked(app: App, about: Subject, action: ButtonAction) -> bool:
    reading = app.sheet.judge_again()
    if action is ButtonAction.HOLD:
        row = reading.row(about.row_id)
        return row is not None and row.word is Status.HOLD
    if action is ButtonAction.REDO:
        topic = app.ledger.topics.get(about.row_id)
        return topic is not None and topic.redos > about.redos
    verdict = reading.queue.open.get(about.row_id)
    return verdict is not None and verdict.content is not None and verdict.is_rendered and not verdict.needs_approval


def _ask_what_should_change(app: App, request: Alert, about: Subject) -> Answer:
    verdict = app.sheet.peek().queue.open.get(about.row_id)
    content = verdict.row.content if verdict and verdict.row else None
    takes_feedback = content is None or app.settings.creator.is_changed_by_feedback(content)
    try_again = alert_wording(app).button(wording.JUST_TRY_AGAIN, ButtonAction.REDO, request)
    question = wording.question(request.facts["topic"], takes_feedback=takes_feedback)
    return Answer(question, [try_again], about._replace(asks_for_feedback=True))


def is_feedback(app: App, incoming: Incoming) -> bool:
    """Say whether this message answers the question what should change."""
    about = subjects.recall(app.ledger, incoming.reply_to)
    return about.asks_for_feedback if about else incoming.replied_text.startswith(wording.WHAT_SHOULD_CHANGE)


def take_feedback(app: App, incoming: Incoming, *, is_operator: bool) -> Answer:
    """Have another take made with the words of this reply."""
    question = subjects.recall(app.ledger, incoming.reply_to)
    if not is_operator:
        raise NotCarriedOut(wording.FEEDBACK_IS_FOR_OPERATORS)
    if question is None:
        raise NotCarriedOut(wording.QUESTION_IS_UNKNOWN)
    if not incoming.is_new_text:
        raise NotCarriedOut(wording.FEEDBACK_MUST_BE_TEXT)
    about, words = question._replace(asks_for_feedback=False), incoming.text.strip()
    text, has_worked = choose(app, incoming, about, ButtonAction.REDO, lambda: controls.redo(app, about, words))
    if has_worked and incoming.reply_to:
        app.telegram.remove_buttons(incoming.reply_to)
    return Answer(text, about=about, changes_a_card=has_worked)
