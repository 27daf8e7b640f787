"""Spans. Models cannot count characters, so they quote, and `quotes.py` finds the offsets."""

from dataclasses import dataclass
from typing import Self

from crowdtally.data.documents import Span
from crowdtally.machines.forms.form import ItemForm, Unfit, chosen, listed, object_of, one_of
from crowdtally.machines.forms.quotes import Quote, QuotedText
from crowdtally.machines.reader import Json

_TEXT = {"type": "string"}


@dataclass(frozen=True)
class SpanForm(ItemForm):
    """The model sees only the text, and never the marks that a campaign suggests to people."""

    labels: tuple[str, ...]

    field = "spans"

    @classmethod
    def of(cls, settings: Json) -> Self:
        return cls(tuple(settings["labels"]))

    @property
    def task(self) -> str:
        return (
            "You mark words by quoting them. Reply as "
            '{"spans": [{"quote": …, "label": …}, …]}, or as {"spans": []} if there is nothing to '
            f"mark. The labels are {listed(self.labels)}.\n\n"
            "- Copy each quote exactly from the item's text, in whole words.\n"
            "- A quote marks every place where those words stand, except inside a longer quote. "
            "Capitals matter, so quote each spelling.\n"
            '- To mark just one place, add "before" and "after": the few words that come straight '
            "before and after the quote there."
        )

    def data(self, view: Json) -> Json:
        return {"text": view["text"]}

    def schema(self, view: Json) -> Json:
        everywhere = {"quote": _TEXT, "label": one_of(self.labels)}
        forms = [object_of(everywhere), object_of(everywhere | {"before": _TEXT, "after": _TEXT})]
        return object_of({"spans": {"type": "array", "items": {"anyOf": forms}}})

    def read(self, reply: Json, view: Json) -> Json:
        if not isinstance(reply["spans"], list):
            raise Unfit('"spans" must be a list.')
        spans = QuotedText(view["text"]).find([self._quote(given) for given in reply["spans"]])
        return {"spans": [{"start": s.start, "end": s.end, "label": s.label} for s in spans]}

    def known(self, feedback: Json) -> Json:
        gold = [
            Span(s["start"], s["end"], s["label"]) for s in feedback["right"] + feedback["missed"]
        ]
        quotes = QuotedText(feedback["text"]).quote(gold)
        return {"spans": [_as_written(quote) for quote in quotes]}

    def _quote(self, given: object) -> Quote:
        fields: Json = given if isinstance(given, dict) else {"quote": given}
        words, before, after = (fields.get(name) or "" for name in ("quote", "before", "after"))
        if not words or not all(isinstance(part, str) for part in (words, before, after)):
            raise Unfit('Each span needs a "quote", with words of the text.')
        label = fields.get("label", None if self.labels[1:] else self.labels[0])
        return Quote(words, chosen(label, self.labels, 'A "label"'), before, after)


def _as_written(quote: Quote) -> Json:
    place = {"before": quote.before, "after": quote.after} if quote.before or quote.after else {}
    return {"quote": quote.words, "label": quote.label, **place}
