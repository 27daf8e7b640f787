"""Choice questions: with branches, Maybe, several ticks, marked words or an item's candidates."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, Self

from crowdtally.data.inline_marks import CLOSE, OPEN
from crowdtally.data.items import Item
from crowdtally.data.ticks import NONE_OF_THESE
from crowdtally.errors import Refusal
from crowdtally.labels.task.candidates import as_asked
from crowdtally.labels.task.marked import PLACES, Marked, marks_of
from crowdtally.labels.task.questions import Question
from crowdtally.labels.task.ticks import checked_ticks
from crowdtally.machines.forms.form import (
    ItemForm,
    Unfit,
    by_name,
    chosen,
    listed,
    object_of,
    one_of,
    or_null,
    quoted,
    settings_as,
)
from crowdtally.machines.reader import Json


@dataclass(frozen=True)
class ChoiceForm(ItemForm):
    """The model answers every question at once, with null for those that are not reached."""

    questions: tuple[Question, ...]

    field = "answers"

    @classmethod
    def of(cls, settings: Json) -> Self:
        return cls(settings_as(Question, settings["questions"]))

    @property
    def task(self) -> str:
        first = self.questions[0]
        names = ", ".join(f"{quoted(question.name)}: …" for question in self.questions)
        reason = ', "reason": …' if first.reasons else ""
        lines = [f'Reply as {{"answers": {{{names}}}{reason}}}. These are the questions:', ""]
        lines += [f"- {quoted(q.name)}: {q.text} {' '.join(_rules(q))}" for q in self.questions]
        if first.reasons:
            lines.append(
                f'- "reason": if you answer {quoted(self._exclusion)}, whichever of '
                f"{listed(first.reasons)} applies. Otherwise null."
            )
        if marks := marks_of(self.questions):
            lines.append(
                f"\nWords that a question is about are marked in the text, as in "
                f'{OPEN}{marks[0]}: the words{CLOSE}. An item\'s "wording" has them filled in '
                f"wherever a question has {' or '.join(PLACES)}."
            )
        return "\n".join(lines)

    def data(self, view: Json) -> Json:
        data = dict(super().data(view))
        if marks := marks_of(self.questions):
            marked = Marked(SimpleNamespace(**view), marks)
            data["wording"] = {
                q.name: "".join(words for words, _ in marked.wording(q)) for q in self.questions
            }
        if self.questions[0].candidates:
            data["candidates"] = view["payload"].get("candidates", [])
        return data

    def schema(self, view: Json) -> Json:
        answers = {}
        for question in self._asked(view):
            answer = one_of(question.answers)
            if question.multiple:
                answer = {"type": "array", "items": answer, "minItems": 1}
            answers[question.name] = or_null(answer) if question.when else answer
        reasons = self.questions[0].reasons
        reason = {"reason": or_null(one_of(reasons))} if reasons else {}
        return object_of({"answers": object_of(answers), **reason})

    def read(self, reply: Json, view: Json) -> Json:
        """An answer to a question that is not reached is left out, as a page would not ask it."""
        given, first = by_name(reply["answers"], self.field), self.questions[0]
        answers: dict[str, Any] = {}
        meant: dict[str, str] = {}
        for question in self._asked(view):
            if not question.is_asked(meant):
                continue
            name, what = question.name, f"The answer to {quoted(question.name)}"
            if question.multiple:
                answers[name] = _ticks(question, given.get(name), what)
                meant |= _stored_ticks(question, answers[name])
            else:
                answers[name] = chosen(given.get(name), question.answers, what)
                meant[name] = question.counts_as(answers[name])
        if first.reasons and reply.get("reason") and answers[first.name] == self._exclusion:
            reason = chosen(reply["reason"], first.reasons, '"reason"')
            return {"answers": answers, "reason": reason}
        return {"answers": answers}

    def known(self, feedback: Json) -> Json:
        """Gold has no reason, and may leave out a question. There the model's own answer stands."""
        given = feedback["answer"]["answers"] | feedback["gold_answers"]
        body = self.read({"answers": given, "reason": feedback["reason"]}, feedback)
        answers = {q.name: body["answers"].get(q.name) for q in self.questions}
        reason = {"reason": body.get("reason")} if self.questions[0].reasons else {}
        return {"answers": answers, **reason}

    @property
    def _exclusion(self) -> str:
        first = self.questions[0]
        return next(choice for choice in first.choices if choice != first.positive)

    def _asked(self, view: Json) -> Sequence[Question]:
        return as_asked(self.questions, Item("", payload=view["payload"]))


def _rules(question: Question) -> Iterator[str]:
    if question.candidates:
        yield 'Give the "concept" of one of the item\'s "candidates",'
        yield f"or {quoted(NONE_OF_THESE)} if none of them fits."
    elif question.multiple:
        yield f"Give a list of all that apply among {listed(question.boxes)},"
        yield f"or {quoted([question.none])} if none does."
    else:
        yield f"Give one of {listed(question.choices)}."
    if question.maybe:
        yield f"If you cannot tell, give {quoted(question.maybe)},"
        yield f"which counts as {quoted(question.positive)}."
    for choice, other in question.same_as.items():
        yield f"{quoted(choice)} counts as {quoted(other)}."
    if question.when:
        conditions = (
            f"{quoted(name)} with {' or '.join(map(quoted, leading))}"
            for name, leading in question.conditions.items()
        )
        yield f"Answer only if you answered {' and '.join(conditions)}. Otherwise give null."


def _ticks(question: Question, given: object, what: str) -> list[str]:
    """To a model an empty list says that nothing applies, where a page's may be an oversight."""
    ticks = given if isinstance(given, list) else [given]
    return sorted({chosen(tick, question.answers, what) for tick in ticks}) or [question.none]


def _stored_ticks(question: Question, ticks: list[str]) -> dict[str, str]:
    try:
        return checked_ticks(question, ticks)
    except Refusal as refusal:
        raise Unfit(str(refusal)) from None
