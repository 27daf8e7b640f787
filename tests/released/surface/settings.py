"""Every setting of `campaign.toml`, with its default."""

from typing import Literal, get_args, get_origin

from pydantic import BaseModel, create_model
from pydantic_core import to_json

from tests.released.internals import Settings, task_settings


def observe(scratch):
    of_tasks = {name: (annotation, ()) for name, annotation in task_settings().items()}
    return _table("", create_model("File", __base__=Settings, **of_tasks))


def _table(prefix, model):
    facts, required = {}, []
    for name, field in model.model_fields.items():
        key = prefix + (field.alias or name)
        inner = next(_tables_in(field.annotation), None)
        if field.is_required():
            required.append(field.alias or name)
            facts[key] = "required"
        elif inner:
            facts[key] = "table" if inner is field.annotation else "tables"
            default = field.get_default(call_default_factory=True)
            if isinstance(default, tuple | list) and default:
                facts[f"{key} by default"] = [table.name for table in default]
        else:
            default = to_json(field.get_default(call_default_factory=True)).decode()
            facts[key] = f"= {default.removesuffix('.0')}"
        if get_origin(field.annotation) is Literal:
            facts[f"{key} choices"] = sorted(get_args(field.annotation))
        if inner:
            facts |= _table(f"{key}.", inner)
    return facts | {
        f"{prefix.rstrip('.') or 'campaign.toml'} requires": ", ".join(sorted(required))
    }


def _tables_in(annotation):
    if get_origin(annotation) is None and isinstance(annotation, type):
        yield from [annotation] if issubclass(annotation, BaseModel) else []
    for inner in get_args(annotation):
        yield from _tables_in(inner)
