"""A fitted label model as a file: its settings, its parameters and the labels that it has seen.

The labels are kept so that a later fit can take them as the workers' history. The keys
are part of the file format, and stay when a name in the code changes.
"""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from crowdtally.archive import Archive, read_archive, write_archive
from crowdtally.errors import InputError
from crowdtally.files import StrPath
from crowdtally.labels.models import model_class
from crowdtally.labels.models.auto import AutoLabels
from crowdtally.labels.models.base import LabelModel
from crowdtally.labels.models.softening import FORMAT_1
from crowdtally.labels.table import KEPT_DTYPES, LabelTable, QuestionLabels
from crowdtally.maths.fixed_point import Convergence

MODEL_TYPE = "label model"
VERSION = 4
_PARAMETER = "parameters/"


def save_model(model: LabelModel, path: StrPath, *, inputs: Iterable[StrPath | None] = ()) -> None:
    """Write a fitted label model to one file."""
    table = model.table_
    arrays: dict[str, NDArray[Any]] = {_PARAMETER + k: v for k, v in model.parameters_.items()}
    arrays |= {"worker_groups": table.worker_groups, "voices": table.copy_sets}
    if table.model_weights is not None:
        arrays["model_weights"] = table.model_weights
    for q, question in enumerate(table.questions):
        parts = {
            "data": question.counts.data,
            "indices": question.counts.indices,
            "indptr": question.counts.indptr,
            "gold": question.gold,
            "earlier": question.history,
            "leaning": question.prior_shift,
            "probabilities": model.probabilities_[q],
        }
        arrays |= {f"{q}/{name}": part for name, part in parts.items() if part is not None}
    contents = {
        "model": model.name,
        "settings": model.get_params(),
        "convergence": model.convergence_._asdict(),
        "record": model.record_,
        "workers": table.workers.to_list(),
        "groups": table.groups,
        "models": sorted(table.models),
        "repeated": table.repeated,
        "empty": table.empty,
        "dtypes": {name: str(dtype) for name, dtype in table.dtypes.items()},
        "questions": [
            {
                "name": q.name,
                "classes": q.classes,
                "positive": q.positive,
                "items": q.items.to_list(),
                "is_tick": q.is_tick,
                "candidates": None if q.candidates is None else q.candidates.to_dicts(),
            }
            for q in table.questions
        ],
    }
    write_archive(path, Archive(MODEL_TYPE, VERSION, contents, arrays), inputs=inputs)


def load_model(path: StrPath) -> LabelModel:
    """Read a model that `save_model` wrote."""
    _, version, contents, arrays, _ = read_archive(path, MODEL_TYPE, VERSION)
    try:
        model = model_class(contents["model"])(**contents["settings"])
        table = _table(contents, arrays)
        if version > 1:
            table = table.with_copy_sets(arrays["voices"], arrays.get("model_weights"))
        elif isinstance(model, AutoLabels):
            arrays = {**arrays, _PARAMETER + FORMAT_1: np.ones(1)}
        model.restore(
            table,
            {k.removeprefix(_PARAMETER): v for k, v in arrays.items() if k.startswith(_PARAMETER)},
            Convergence(**contents["convergence"]),
            [arrays[f"{q}/probabilities"] for q in range(len(table.questions))],
        )
        model.record_ = contents["record"]
    except (KeyError, TypeError, ValueError) as error:
        raise InputError("This model is damaged.", "Fit it again.", source=path) from error
    return model


def _table(contents: dict[str, Any], arrays: Mapping[str, NDArray[Any]]) -> LabelTable:
    questions = []
    for q, saved in enumerate(contents["questions"]):
        counts = sparse.csr_array(
            tuple(arrays[f"{q}/{name}"] for name in ("data", "indices", "indptr")),
            shape=(len(saved["items"]), len(contents["workers"]) * len(saved["classes"])),
        )
        counts.check_format(full_check=True)
        questions.append(
            QuestionLabels(
                saved["name"],
                tuple(saved["classes"]),
                saved["positive"],
                pl.Series(saved["items"], dtype=pl.String),
                counts,
                arrays[f"{q}/gold"],
                arrays[f"{q}/earlier"],
                arrays.get(f"{q}/leaning"),
                is_tick=saved.get("is_tick", False),
                candidates=pl.DataFrame(own) if (own := saved.get("candidates")) else None,
            )
        )
    known = {str(dtype): dtype for dtype in KEPT_DTYPES}
    return LabelTable(
        pl.Series(contents["workers"], dtype=pl.String),
        tuple(contents["groups"]),
        arrays["worker_groups"],
        tuple(questions),
        contents["repeated"],
        contents["empty"],
        {name: known[dtype] for name, dtype in contents["dtypes"].items()},
        models=frozenset(contents.get("models", ())),
    )
