"""The names that `crowdtally` exports, their signatures, and what their results have."""

import inspect
import warnings

import polars as pl

import crowdtally
from tests.released.files import INPUTS

LABEL_MODELS = (
    "AutoLabels",
    "CorrelatedWorkers",
    "DawidSkene",
    "HybridConfusion",
    "MajorityVote",
    "TwoCoin",
)
_MODEL = (
    "fit fit_predict fit_predict_proba predict predict_proba partial_fit get_params set_params "
    "items_ workers_ confusion_ class_shares_ convergence_.converged convergence_.iterations"
)
_POPULATION = " population_.mean population_.covariance"
_ERROR = "problem remedy source line"

# The documented members of what each public name returns. Nothing else of it is promised.
MEMBERS = dict.fromkeys(LABEL_MODELS, _MODEL) | {
    "AutoLabels": _MODEL + _POPULATION,
    "CorrelatedWorkers": _MODEL + _POPULATION,
    "Corpus": "documents readings relations workers annotated readings_by_doc",
    "CrowdtallyError": _ERROR,
    "Document": "id text passages",
    "InputError": _ERROR,
    "Reading": "doc worker spans",
    "Relation": "doc label first second probability worker novelty",
    "Span": "start end label concept probability",
    "Tagger": "fit tag candidates save load labels_ n_documents_ n_spans_",
    "aggregate_labels": "items workers confusion summary model report save",
    "aggregate_pairs": "items workers summary report save",
    "aggregate_ratings": "items workers summary report save",
    "aggregate_spans": "spans candidates workers corpus summary report save",
    "ask_concepts": "items candidates truth gold save",
    "ask_relations": "items truth gold save",
    "compare_group": "verdict summary workers baselines questions tests report save",
    "draw_audit": "sample estimate checks_to_halve",
    "find_duplicates": "records unique doubtful counts save save_doubtful",
    "measure_agreement": "alpha low high summary questions groups pairs",
    "score_corpus": "overall by_label n_documents",
    "score_labels": "overall by_question missing",
    "screen_next": "done batch read found total left methods",
    "simulate_crowd": "labels truth workers groups",
    "simulate_pairs": "pairs truth workers",
    "simulate_ratings": "labels truth workers",
}


def observe(scratch):
    facts = {}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", crowdtally.CrowdtallyWarning)
        for name, make in _examples().items():
            if name in crowdtally.__all__:
                example = make(getattr(crowdtally, name))
                for path in MEMBERS[name].split():
                    facts |= _member(f"{name}().{path}", example, path)
    for name in crowdtally.__all__:
        facts |= _public(name, getattr(crowdtally, name))
    return facts | {"__version__": type(crowdtally.__version__).__name__}


def _examples():
    """For each name in `MEMBERS`, a function that calls it."""
    labels = crowdtally.read_labels(INPUTS / "labels.csv")
    merged = crowdtally.aggregate_labels(labels).items
    truth, spans = INPUTS / "label_truth.csv", INPUTS / "span_truth.csv"
    linked, vocabulary = INPUTS / "linked.txt", INPUTS / "vocabulary.csv"
    return dict.fromkeys(LABEL_MODELS, lambda model: model().fit(labels)) | {
        "Corpus": lambda call: call(),
        "CrowdtallyError": lambda call: call("A problem."),
        "Document": lambda call: call("d", "Some text."),
        "InputError": lambda call: call("A problem."),
        "Reading": lambda call: call("d", "w", ()),
        "Relation": lambda call: call("d", "causes", "C1", "D1"),
        "Span": lambda call: call(0, 4, "Disease"),
        "Tagger": lambda call: call(epochs=1).fit(crowdtally.read_corpus(spans)),
        "aggregate_labels": lambda call: call(labels),
        "aggregate_pairs": lambda call: call(INPUTS / "pairs.csv"),
        "aggregate_ratings": lambda call: call(INPUTS / "ratings.csv"),
        "aggregate_spans": lambda call: call(INPUTS / "annotations.csv"),
        "ask_concepts": lambda call: call(linked, label="Disease", vocabulary=vocabulary),
        "ask_relations": lambda call: call(linked, between="Chemical,Disease", relation="CID"),
        "compare_group": lambda call: call(labels, groups=INPUTS / "groups.csv", group="expert"),
        "draw_audit": lambda call: call(merged, 20),
        "find_duplicates": lambda call: call(INPUTS / "search.ris"),
        "measure_agreement": lambda call: call(labels),
        "score_corpus": lambda call: call(spans, spans),
        "score_labels": lambda call: call(merged, truth),
        "screen_next": lambda call: call(merged),
        "simulate_crowd": lambda call: call(20, 5, 2),
        "simulate_pairs": lambda call: call(5, 3, 20),
        "simulate_ratings": lambda call: call(20, 5, 2),
    }


def _public(name, value):
    if not inspect.isclass(value):
        return {name: "function"} | _signature(name, value)
    bases = [b.__name__ for b in value.__mro__[1:-1] if b.__module__ == "builtins"]
    if issubclass(value, Exception):
        bases += [b.__name__ for b in value.__mro__[1:] if b.__name__ in crowdtally.__all__]
    facts = {name: "class"} | ({f"{name} is a": sorted(bases)} if bases else {})
    return facts if issubclass(value, Warning) else facts | _signature(name, value)


def _member(name, value, path):
    for step in path.split("."):
        if not hasattr(value, step):
            return {}
        value = getattr(value, step)
    if inspect.isroutine(value):
        return {name: "method"} | _signature(name, value)
    return {name: value.columns if isinstance(value, pl.DataFrame) else "attribute"}


def _signature(name, function):
    """Each parameter, and all the required ones as one string, so that none can be added."""
    facts, required = {}, []
    for place, parameter in enumerate(inspect.signature(function).parameters.values(), 1):
        kind = parameter.kind.description
        if parameter.kind <= parameter.POSITIONAL_OR_KEYWORD:
            kind += f" {place}"
        if parameter.default is not parameter.empty:
            kind += f" = {_default(parameter.default)}"
        elif parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            required.append(parameter.name)
        facts[f"{name}({parameter.name})"] = kind
    return facts | {f"{name} requires": ", ".join(sorted(required))}


def _default(value):
    """`TableOptions` may gain fields, which would change its `repr`."""
    is_plain = isinstance(value, crowdtally.TableOptions) and value == crowdtally.TableOptions()
    return "TableOptions()" if is_plain else repr(value)
