"""What a loaded label model or tagger answers, as plain data to compare with the stored."""

import polars as pl

from tests.released.files import INPUTS, read_rows

TEXT = "Given zolamab, the patient has chronic Vel syndrome (CVS).\nCVS is not kuritis or gout."


def label_answers(model, new_labels, new_items=None):
    """The first rows of a model's tables, and its predictions for rows of new labels."""
    labels = pl.DataFrame(new_labels)
    described = {} if new_items is None else {"items": pl.DataFrame(new_items)}
    tables = {
        "items": model.items_.gather_every(12),
        "workers": model.workers_.head(10),
        "confusion": model.confusion_.head(4),
        "probabilities": model.predict_proba(labels, **described),
        "labels": model.predict(labels, **described),
    }
    return {name: table.to_dict(as_series=False) for name, table in tables.items()}


def tagger_answers(tagger):
    """A tagger's spans and candidates in a few texts."""
    texts = {row["id"]: row["text"] for row in read_rows(INPUTS / "documents.jsonl")[:3]}
    texts["note"] = TEXT
    return {
        method.__name__: {
            document.id: sorted([s.start, s.end, s.label, s.probability] for s in spans)
            for document, spans in method(texts)
        }
        for method in (tagger.tag, tagger.candidates)
    }
