"""Made-up exports, in the shapes that the tools write."""

import csv
import io
import json


def as_csv(*rows):
    csv.writer(text := io.StringIO()).writerows(rows)
    return text.getvalue()


def as_lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def label_studio(*tasks):
    """Each task is its text, then its annotations."""
    return json.dumps(
        [
            {"id": n, "data": {"text": text}, "annotations": annotations}
            for n, (text, *annotations) in enumerate(tasks, 1)
        ]
    )


def annotation(worker, *results, **fields):
    return {"completed_by": worker, "result": list(results), **fields}


def choices(*names, question="q"):
    return {"type": "choices", "from_name": question, "value": {"choices": list(names)}}


def region(start, end, quote=None):
    value = {"start": start, "end": end, "labels": ["D"], "text": quote}
    return {"type": "labels", "from_name": "label", "value": value}


def zooniverse(*rows):
    """Each row is a subject, a volunteer, the value of each task, and perhaps other cells."""
    header = ["classification_id", "subject_ids", "user_name", "annotations"]
    lines = [
        [n, subject, who, json.dumps([{"task": k, "value": v} for k, v in tasks.items()]), *rest]
        for n, (subject, who, tasks, *rest) in enumerate(rows)
    ]
    return as_csv([*header, "workflow_id", "gold_standard"][: len(lines[0])], *lines)


def mturk(columns, *rows):
    return as_csv(["HITId", "WorkerId", *columns], *rows)


def entities(**fields):
    """`Answer.taskAnswers`, from each field's offsets."""
    form = {
        name: {"entities": [{"startOffset": a, "endOffset": b, "label": "D"} for a, b in spans]}
        for name, spans in fields.items()
    }
    return json.dumps([form])


def marked(corpus):
    """The text of every span, by document and worker."""
    return {
        (doc, worker): [corpus.documents[doc].text[span.start : span.end] for span in spans]
        for doc, worker, spans in corpus.readings
    }


def ticked(labels):
    """The choices that each worker said yes to, by item and worker."""
    found = {}
    for item, worker, label, question in labels.drop_nulls().rows():
        found.setdefault((item, worker), set()).update(
            [question.partition(": ")[2]] * (label == "yes")
        )
    return found
