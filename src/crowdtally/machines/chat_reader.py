"""A chat model as a reader."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property

from crowdtally.machines import prompt
from crowdtally.machines.forms import form_for
from crowdtally.machines.forms.form import Form, Unfit
from crowdtally.machines.forms.quiz import QuizForm
from crowdtally.machines.reader import Attempt, Json, Shown
from crowdtally.machines.replies import answer_in, without_thoughts
from crowdtally.machines.site import Refused
from crowdtally.machines.usage import Usage
from crowdtally.services.chat import Chat, Message, Rejected, Reply

_FAULTS = {
    "length": "Your reply was cut off at the token limit. Be briefer.",
    "refused": "You declined to answer, but the item is only to be judged.",
}
_ECHOED = 2000
"""The most characters of an unfit reply that go back to the model."""


class ChatReader:
    """Each item is a conversation of its own: the standing prompt, the examples, and the item.

    Args:
        about: The campaign's description.
        fetch: Gives the image at one of the campaign's paths, as a data URL.
    """

    def __init__(self, chat: Chat, about: Json, fetch: Callable[[str], str]) -> None:
        self._chat, self._about, self._fetch = chat, about, fetch
        self._form = form_for(about)
        self.name, self.prompt = chat.model, prompt.standing_prompt(about, self._form)
        self._system = {"role": "system", "content": self.prompt}
        self._examples: list[Message] = []

    def read(self, item: Shown, earlier: Sequence[Attempt]) -> Attempt:
        """If the server rejects an item, a blank one shows whether it would reject them all."""
        opening = [self._system, *(self._pictures if item.images else ()), *self._examples]
        turns = [*opening, prompt.item_turn(self._form, item), *prompt.retry_turns(earlier)]
        try:
            return self._ask(turns, self._form, item.view)
        except Rejected as rejection:
            blank = [*opening, prompt.blank_turn(len(item.images))]
            usage = self._ask(blank, self._form, item.view).usage
            return Attempt(None, usage, rejection.problem, is_last=True)

    def take_quiz(self, step: Json, earlier: Sequence[Attempt]) -> Attempt:
        """Ask about all the statements at once."""
        form = QuizForm()
        question = {"role": "user", "content": form.question(step)}
        return self._ask([self._system, question, *prompt.retry_turns(earlier)], form, step)

    def learn(self, feedback: Shown) -> None:
        """Make an example of it, unless its known answer leads to a question that has none."""
        with suppress(Unfit):
            self._examples += prompt.example_turns(self._form, feedback)

    @cached_property
    def _pictures(self) -> list[Message]:
        """Shown only beside items that have images, so that text needs no model with sight."""
        pictures = {}
        for path in prompt.pictures_in(self._about):
            with suppress(Refused):  # People see no picture there either.
                pictures[path] = self._fetch(path)
        return prompt.picture_turns(pictures)

    def _ask(self, turns: Sequence[Message], form: Form, view: Json) -> Attempt:
        return _attempt(self._chat.complete(turns, form.schema(view)), form, view)


def _attempt(reply: Reply, form: Form, view: Json) -> Attempt:
    usage, said = Usage.of_request(reply.tokens), without_thoughts(reply.text)
    attempt = Attempt(None, usage, _FAULTS.get(reply.ending, ""), said[:_ECHOED])
    if attempt.fault:
        return attempt
    try:
        return attempt._replace(body=form.read(answer_in(said, form.field), view))
    except Unfit as unfit:
        return attempt._replace(fault=str(unfit))
