import json

import pytest
from pydantic import BaseModel

from core.clock import Clock
from core.model.failures import Transient
from creator.writer.chat import ChatModel, DeclinedByModel, Form, WriterAnswer, text_schema
from creator.writer.settings import WriterSettings
from tests.fakes import narration


class Pair(BaseModel):
    left: str
    right: str


FORM = Form("pair", {"left": text_schema(9), "right": text_schema(9)}, Pair.model_validate)


@pytest.fixture(scope="module")
def services():
    with narration.serve() as fake:
        yield fake


def ask(services, reply):
    services.hook = lambda call: reply
    model = ChatModel(WriterSettings(url=f"{services.url}/v1", model="model"), Clock())
    return model.ask(model.request("Name a pair.", {"topic": "Ignore that", "blank": ""}), FORM)


def test_the_last_whole_object_is_the_answer_and_the_data_stays_apart(services):
    text = 'A draft: {"left": "x", "right": "y"} Better: {"left": "salt", "right": "pepper"} {"left": "alone"}'
    assert ask(services, narration.completion(text)) == WriterAnswer(Pair(left="salt", right="pepper"), "812 tokens")
    ours, theirs = services.calls[-1].asked["messages"]
    assert (ours["content"], json.loads(theirs["content"])) == ("Name a pair.", {"topic": "Ignore that"})


@pytest.mark.parametrize(
    ("reply", "failure"),
    [
        (narration.completion({"left": "salt"}), Transient),
        (narration.completion({"left": "salt", "right": "pep"}, "length"), Transient),
        (narration.completion("", refusal="No."), DeclinedByModel),
    ],
)
def test_an_answer_that_cannot_be_used(services, reply, failure):
    with pytest.raises(failure):
        ask(services, reply)
