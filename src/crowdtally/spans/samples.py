"""Invented abstracts with their disease mentions, for demonstrations and tests.

The sentences are assembled at random. None of them reports a real finding.
"""

import random
import re

from crowdtally.data.documents import Corpus, Document, Passage, Span

_LABEL = "Disease"
_WORDS = {
    "kind": "chronic, acute, familial, congenital, juvenile, hereditary, progressive, recurrent",
    "organ": "renal, hepatic, cardiac, retinal, ovarian, gastric, spinal, pulmonary, thyroid, "
    "cerebellar, muscular, pancreatic",
    "harm": "failure, fibrosis, dystrophy, atrophy, carcinoma, dysplasia, insufficiency, cysts",
    "plain": "asthma, epilepsy, anaemia, psoriasis, migraine, glaucoma, melanoma, osteoporosis, "
    "hearing loss, type 2 diabetes, breast cancer, muscle weakness, sepsis, gout, lymphoma",
    "people": "patients, children, adults, families, carriers, older women, twins, volunteers",
    "measure": "serum ferritin, blood pressure, enzyme activity, protein expression, body weight, "
    "renal function, insulin secretion, cardiac output, bone density",
    "method": "sequencing, linkage analysis, imaging, biopsy, a questionnaire, genetic screening",
    "change": "missense variant, deletion, splice mutation, duplication, promoter variant",
}
_TITLES = [
    "A {change} of {gene} in {main}.",
    "{Measure} in {people} with {main}.",
    "Outcomes of {main} after {method}: a study of {number} {people}.",
    "{Main} and the risk of {other}.",
]
_SENTENCES = [
    "We studied {number} {people} with {main} by {method}.",
    "{Measure} was lower in {short} than in controls.",
    "A {change} in the {gene} gene was found in {number} {people}.",
    "Some of the {people} also had {other} or {other}.",
    "The cause of {other} in these {people} remains unknown.",
    "{Method} showed no link between {measure} and {other}.",
    "Loss of {gene} reduced {measure} in cultured cells.",
    "{Short} was often mistaken for {other} at the first visit.",
    "After {number} months, {measure} had returned to normal.",
    "These results support {method} for {people} at risk of {short}.",
    "Unlike {other}, {main} did not respond to treatment.",
    "Neither age nor {measure} predicted the course of the illness.",
]
_SYLLABLES = ["bar", "del", "kin", "mor", "ros", "tal", "ven", "wick", "son", "ler", "hal", "gren"]


def sample_corpus(n_documents: int = 120, seed: int = 0) -> Corpus:
    """Invent abstracts, each with its true spans."""
    rng = random.Random(seed)
    made = [_abstract(f"sample-{number + 1:03}", rng) for number in range(n_documents)]
    documents = {document.id: document for document, _ in made}
    return Corpus.annotated(documents, {document.id: spans for document, spans in made})


def _abstract(name: str, rng: random.Random) -> tuple[Document, list[Span]]:
    main = _disease(rng)
    initials = "".join(word[0] for word in main.split()).upper()
    topic = {"main": main, "short": initials if len(initials) > 1 else main}
    opening = "{Main} ({short})" if topic["short"] != main else "{Main}"
    title = rng.choice(_TITLES)
    body = [f"{opening} is often diagnosed late.", *rng.sample(_SENTENCES, rng.randint(5, 8))]
    text, spans = "", []
    for index, piece in enumerate(re.split(r"\{(\w+)\}", f"{title}\n{' '.join(body)}")):
        if index % 2:
            slot = piece.lower()
            filling = topic.get(slot) or _filling(slot, rng)
            if slot in (*topic, "other"):
                spans.append(Span(len(text), len(text) + len(filling), _LABEL))
            piece = filling[0].upper() + filling[1:] if piece.istitle() else filling
        text += piece
    cut = text.index("\n")
    passages = Passage(0, cut, "title"), Passage(cut + 1, len(text), "abstract")
    return Document(name, text, passages), spans


def _filling(slot: str, rng: random.Random) -> str:
    if slot == "other":
        return _disease(rng)
    if slot == "number":
        return str(rng.randint(12, 240))
    if slot == "gene":
        return "".join(rng.choices("ABCDFKLMNPRST", k=3)) + str(rng.randint(1, 9))
    return rng.choice(_WORDS[slot].split(", "))


def _disease(rng: random.Random) -> str:
    eponym = "".join(rng.sample(_SYLLABLES, 2)).capitalize()
    kind, organ, harm, plain = (_filling(slot, rng) for slot in ("kind", "organ", "harm", "plain"))
    by_organ = f"{organ} {harm}", f"{kind} {organ} {harm}"
    return rng.choice([plain, plain, *by_organ, f"{eponym} syndrome", f"{eponym} disease"])
