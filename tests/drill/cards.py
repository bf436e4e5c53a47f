"""What the cards in the chat must show once all is settled, judged from what the platforms show."""

from tests.drill.tally import BREACH


def is_a_card(message):
    """Only a card ends in how its take stands, after an empty line."""
    last_paragraph = message.text.rpartition("\n\n")[2] if "\n\n" in message.text else ""
    return bool(message.links) or "Approve" in message.buttons or last_paragraph.startswith("Approved")


def judge_the_cards(world, *, was_disturbed):
    """A crash or a lost answer may leave a copy of a card, which nobody knows of and so nobody edits."""
    judge, messages = world.judge, world.cloud.telegram.messages
    if judge.ledger_replaced:  # A rebuilt ledger knows nothing of the chat.
        return
    for topic in world.sheet.topics:
        names = [words for words, named in world.sheet.by_words.items() if named is topic]
        cards = [each for each in messages if is_a_card(each) and _is_about(each, names)]
        video = judge.released.get(("youtube", topic))
        if video is None or topic.causes:
            continue
        if not (was_disturbed or topic.cards_deleted):
            takes = max(len(topic.cuts), 1 + topic.redos)  # A redo of a file is a new take of the same cut.
            if len(cards) > takes:
                judge.find(BREACH, f"{topic} had {len(cards)} cards for {takes} takes")
            if topic.done and any(card.buttons for card in cards):
                judge.find(BREACH, f"{topic} is out, and a card still asks for its approval")
        # Only sheetcast's own releases are announced. Adopting an archive would flood the chat.
        is_announced = world.scene.announces and not topic.was_uploaded_by_hand
        is_owed_a_link = is_announced or (cards and not was_disturbed and not topic.redos)
        if is_owed_a_link and not any(video.id in link for card in cards for link in card.links.values()):
            judge.find(BREACH, f"no card has the link of {topic}: {[card.text for card in cards]}")


def _is_about(message, names):
    """A card has the topic as its title or under it, and a list has it at the start of a line."""
    lines = [line.removeprefix("topic: ").partition(" · ")[0] for line in message.text.splitlines()]
    return any(name in lines or name in lines[0] for name in names)
