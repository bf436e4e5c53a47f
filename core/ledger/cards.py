"""The cards in the chat: where each is, what it last said, and who answered it."""

from sqlalchemy import Update, bindparam, exists, select, true, update

from core.ledger.database import AnyRow, Database
from core.ledger.schema import cards, topics
from core.model.alert import ButtonAction, MessageId
from core.model.card import Card, Choice
from core.model.records import Topic

_AS_THEY_ARE = ("has_video", "remark", "title", "words", "request", "has_buttons", "shown", "news")


class Cards:
    def __init__(self, db: Database) -> None:
        self._db = db

    def get(self, row_id: str, take: int) -> Card | None:
        query = self._db.built_once(
            lambda: select(cards).where(cards.c.row_id == bindparam("row_id"), cards.c.take == bindparam("take"))
        )
        return next(map(_card, self._db.rows(query, row_id=row_id, take=take)), None)

    def followed(self) -> list[Card]:
        """Return the cards that may still change, oldest first."""
        query = self._db.built_once(lambda: select(cards).where(cards.c.is_followed == true()).order_by(cards.c.number))
        return [_card(row) for row in self._db.rows(query)]

    def save(self, card: Card) -> None:
        """Store the card, and follow it if it is in the chat. Its choice stays, since the bot may just have set it."""
        values = {name: getattr(card, name) for name in _AS_THEY_ARE} | {"is_followed": card.message is not None}
        values["chat"], values["number"] = card.message or (None, None)
        values["words_chat"], values["words_number"] = card.words_message or (None, None)
        new = self._db.upsert(cards).values(row_id=card.row_id, take=card.take, **values)
        self._db.change(new.on_conflict_do_update(index_elements=["row_id", "take"], set_=values))

    def record_choice(self, card: Card, choice: Choice | None) -> None:
        this = (cards.c.row_id == card.row_id) & (cards.c.take == card.take)
        request, action, person = choice or (None, None, "")
        self._db.change(update(cards).where(this).values(chosen_for=request, choice=action, chosen_by=person))

    def stop_following(self, card: Card, topic: Topic) -> None:
        """Record that the card has said its last, unless the topic has moved on since it was read."""
        this = (cards.c.row_id == card.row_id) & (cards.c.take == card.take)
        is_as_read = exists().where(topics.c.row_id == topic.row_id, topics.c.version == topic.version)
        self._db.change(update(cards).where(this, is_as_read).values(is_followed=False))

    def follow_again(self, row_id: str) -> None:
        """Follow the card of the row's latest take, because that has gone out somewhere."""

        def statement() -> Update:
            take = select(topics.c.take).where(topics.c.row_id == bindparam("id")).scalar_subquery()
            its_card = (cards.c.row_id == bindparam("id")) & (cards.c.take == take)
            return update(cards).where(its_card, cards.c.number.is_not(None)).values(is_followed=True)

        self._db.change(self._db.built_once(statement), id=row_id)


def _card(row: AnyRow) -> Card:
    return Card(
        row.row_id,
        row.take,
        message=MessageId(row.chat, row.number) if row.number else None,
        words_message=MessageId(row.words_chat, row.words_number) if row.words_number else None,
        choice=Choice(row.chosen_for, ButtonAction(row.choice), row.chosen_by) if row.choice else None,
        **{name: getattr(row, name) for name in _AS_THEY_ARE},
    )
