"""Spans as the campaign's pages show them. Each is an object with `start`, `end` and `label`."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from crowdtally.data.tokens import tokenize
from crowdtally.reports.highlights import Highlight, Readable, label_style

_Spans = Iterable[Mapping[str, Any]]


def editable(item: Readable, labels: Sequence[str], spans: _Spans) -> dict[str, Any]:
    """All that the highlighter's script is told about a document."""
    return {
        "text": item.text,
        "tokens": tokenize(item.text).tolist(),
        "passages": item.passages,
        "labels": labels,
        "marks": spans,
    }


def labelled(spans: _Spans, labels: Sequence[str]) -> list[Highlight]:
    """Spans in their labels' styles, named where there are several labels."""
    return [
        _highlight(span, label_style(span["label"], labels), span["label"] if labels[1:] else "")
        for span in spans
    ]


def graded(right: _Spans, missed: _Spans, wrong: _Spans) -> list[Highlight]:
    """What was right, missed and wrong."""
    verdicts = {
        ("right", "✓ right"): right,
        ("missed", "+ missed"): missed,
        ("wrong", "✗ wrong"): wrong,
    }
    return [_highlight(span, *look) for look, spans in verdicts.items() for span in spans]


def shared(counted: _Spans, readers: int, own: _Spans) -> list[Highlight]:
    """A crowd's spans, shaded by the share of its readers who marked each, under one's own."""
    shades = ("few", "some", "most")
    return [_highlight(span, "own") for span in own] + [
        _highlight(span, shades[min(3 * span["count"] // readers, 2)], f"{span['count']}/{readers}")
        for span in counted
    ]


def _highlight(span: Mapping[str, Any], style: str, note: str = "") -> Highlight:
    return Highlight(span["start"], span["end"], style, note)
