"""JSON Lines of tokens and tags for Hugging Face's `datasets`, with offsets for spaCy."""

from collections.abc import Iterable
from dataclasses import replace

from crowdtally.formats.corpora import jsonl
from crowdtally.formats.corpora.token_tags import tag_tokens
from crowdtally.formats.output import json_line, open_text
from crowdtally.formats.registry import Annotated, Content, Target
from crowdtally.formats.source import Source
from crowdtally.formats.syntax.json_nodes import first_node


def _detect(source: Source) -> Content | None:
    return (
        "spans" if {"doc", "text", "tokens", "tags", "spans"} <= first_node(source).keys() else None
    )


def _write(corpus: Iterable[Annotated], target: Target) -> None:
    """Every line has the same fields with the same types, as Arrow needs."""
    fields = ["start", "end", "label"] + ["probability"] * ("probabilities" in target.features)
    with open_text(target.path) as file:
        for (doc, text, _), readings in corpus:
            tagged = tag_tokens(text, readings[0].spans if readings else (), target.losses)
            line = {
                "doc": doc,
                "text": text,
                "tokens": [text[start:end] for start, end in tagged.tokens],
                "tags": tagged.tags(),
                "offsets": tagged.tokens,
                "spans": [{name: getattr(span, name) for name in fields} for span in tagged.spans],
            }
            file.write(json_line(line))


FORMAT = replace(jsonl.FORMAT, detect=_detect, write=_write, keeps=frozenset({"probabilities"}))
