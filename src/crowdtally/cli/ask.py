"""`crowdtally ask`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from crowdtally.cli import console
from crowdtally.cli.options import DocumentsOption, with_table_options
from crowdtally.formats.options import TableOptions

if TYPE_CHECKING:
    from crowdtally.extraction.asked import Asked

app = Typer(no_args_is_help=True, help="Turn a corpus's mentions into questions for a crowd.")

Corpus = Annotated[Path, Argument(help="Mentions, or the folder of `aggregate spans`.")]
Out = Annotated[Path, Option(metavar="DIR", help="The folder for the new campaign.")]
Answers = Annotated[
    Path | None,
    Option(metavar="FILE", help="A trusted corpus to take gold from, in place of CORPUS."),
]
GoldShare = Annotated[
    float | None,
    Option(
        metavar="X",
        help="The share of answered questions that become gold. Default: all, or a tenth where "
        "nearly all are answered.",
    ),
]
Seed = Annotated[int, Option(min=0, metavar="N", help="Picks the gold.")]


@app.command()
@with_table_options
def concepts(
    corpus: Corpus,
    label: Annotated[
        str, Option(metavar="NAME", help="The mentions' label, or several with commas between.")
    ],
    vocabulary: Annotated[
        Path, Option(metavar="FILE", help="A table of concept and name, OBO, or CTD's MEDIC.")
    ],
    out: Out,
    known: Annotated[
        Path | None, Option(metavar="FILE", help="A linked corpus, to learn better candidates.")
    ] = None,
    candidates: Annotated[int, Option(metavar="N", help="How many to offer, up to 9.")] = 5,
    question: Annotated[
        str | None, Option(metavar="TEXT", help="The question. {first} stands for the mention.")
    ] = None,
    answers: Answers = None,
    gold_share: GoldShare = None,
    skip_unknown_ids: Annotated[
        bool,
        Option("--skip-unknown-ids", help="Take no gold from ids that the vocabulary lacks."),
    ] = False,
    documents: DocumentsOption = None,
    seed: Seed = 0,
    *,
    options: TableOptions,
) -> None:
    """Ask which concept each distinct mention in a document names."""
    from crowdtally.extraction.concepts import ask_concepts
    from crowdtally.extraction.folder import refuse_campaign

    refuse_campaign(out)
    asked = ask_concepts(
        corpus,
        label=label.split(","),
        vocabulary=vocabulary,
        known=known,
        answers=answers,
        candidates=candidates,
        question=question,
        gold_share=gold_share,
        skip_unknown_ids=skip_unknown_ids,
        seed=seed,
        documents=documents,
        options=options,
    )
    mentions = sum(len(each.spans) for each in asked.record.mentions.values())
    _save(asked, out, f"{mentions:,} mentions")


@app.command()
@with_table_options
def relations(
    corpus: Corpus,
    between: Annotated[
        str, Option(metavar="NAME,NAME", help="The labels of the first side and of the second.")
    ],
    relation: Annotated[str, Option(metavar="NAME", help="The relation's name in a corpus.")],
    out: Out,
    question: Annotated[
        str | None,
        Option(metavar="TEXT", help="The question. {first} and {second} stand for the two sides."),
    ] = None,
    choice: Annotated[
        list[str] | None,
        Option(metavar="TEXT", help="An answer. Repeat it for each. Default: Yes and No."),
    ] = None,
    positive: Annotated[
        list[str] | None,
        Option(metavar="TEXT", help="A choice that says the relation holds. Repeat it for each."),
    ] = None,
    directed: Annotated[
        bool, Option("--directed", help="A pair's order counts. One label is asked both ways.")
    ] = False,
    same_sentence: Annotated[
        bool, Option("--same-sentence", help="Ask only about pairs that share a sentence.")
    ] = False,
    answers: Answers = None,
    gold_share: GoldShare = None,
    documents: DocumentsOption = None,
    seed: Seed = 0,
    *,
    options: TableOptions,
) -> None:
    """Ask whether a document relates each pair of its concepts."""
    from crowdtally.extraction.folder import refuse_campaign
    from crowdtally.extraction.relations import ask_relations
    from crowdtally.extraction.wording import YES_OR_NO

    refuse_campaign(out)
    asked = ask_relations(
        corpus,
        between=between,
        relation=relation,
        question=question,
        choices=choice or YES_OR_NO,
        positive=positive or (),
        directed=directed,
        same_sentence=same_sentence,
        answers=answers,
        gold_share=gold_share,
        seed=seed,
        documents=documents,
        options=options,
    )
    _save(asked, out, "pairs of concepts")
    if question is None:
        console.warning("Workers need a plain question. Word it with --question, or under Set up.")


def _save(asked: "Asked", out: Path, about: str) -> None:
    from crowdtally.reports.page import counted

    added, items, name = asked.save(out), asked.tables["items"], shlex.quote(str(out))
    console.say(
        f"Made {counted(items.height, 'question')} about {about} in "
        f"{counted(items['doc'].n_unique(), 'document')}: {len(added.training):,} training, "
        f"{added.gold:,} gold and {added.regular:,} ordinary."
    )
    if unused := asked.tables["truth"].height - asked.tables["gold"].height:
        console.say(
            f"Ordinary ones whose known answer is kept aside in truth.csv: {unused:,}. "
            "There `apply` will write the crowd's."
        )
    console.say(f"Adapt {out / 'instructions.md'} to your field, and then:\n")
    console.say(f"  crowdtally serve {name}")
    if not added.gold:
        console.warning(
            "There is no gold, so no worker will be tested or blocked. Give --answers, or answer "
            "some items on the organiser's pages."
        )
