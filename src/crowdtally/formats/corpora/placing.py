"""Finding how a file counts its offsets: by the text that it quotes, or else by word edges."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, product
from math import log

from crowdtally.formats.base import RawSpan
from crowdtally.formats.corpora.counting import Counting, Ruler, countings

# Thai, Lao, Burmese, Khmer, Japanese, Chinese and Korean do not end each word with a space.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_INSIDE_WORD = re.compile(rf"(?<=[^\W_{_UNSPACED}])[^\W_{_UNSPACED}]")

_REACH = 5_000  # How far from its offsets a quotation is looked for.
_SAMPLE = 100  # Spans that are tried, for each sort of text.
_FARTHEST = 40  # The largest shift that is looked for by word edges.
_ON_EDGES = 0.85  # The share of a crowd's spans that is taken to be whole words.

_CUT, _PADDED, _WHOLE_WORDS = range(3)

Placed = tuple[Ruler, int, int]


def same_words(text: str, quote: str) -> bool:
    """Whether a quotation matches, allowing for files that cannot hold a tab or a line end."""
    if text == quote:
        return True
    for edge in (slice(1), slice(-1, None)):
        if quote[edge].isspace() and not text[edge].isspace():
            return False
    return text.split() in (quote.split(), quote.replace("\\n", " ").split())


def cuts_word(text: str, start: int, end: int) -> bool:
    """Whether a span starts or ends between two letters or digits."""
    return bool(_INSIDE_WORD.match(text, start) or _INSIDE_WORD.match(text, end))


def edge_score(ruler: Ruler, start: int, end: int, counting: Counting) -> int:
    """0 for a span that cuts a word or leaves the text, 1 with space at an edge, and else 2."""
    span, text = ruler.convert(start, end, counting), ruler.text
    if span is None or cuts_word(text, *span):
        return _CUT
    return _PADDED if text[span[0]].isspace() or text[span[1] - 1].isspace() else _WHOLE_WORDS


def by_quotes(marks: Iterable[RawSpan], ruler: Ruler, usual: Counting) -> dict[RawSpan, Counting]:
    """The counting that fits each of a text's quoted marks, where the usual one does not."""
    found: dict[RawSpan, Counting] = {}
    misfits = []
    for mark in marks:
        if mark.quote and not _fits(mark, ruler, usual):
            fitting = [each for each in countings(ruler.rules) if _fits(mark, ruler, each)]
            exact = [each for each in fitting if _text_at(mark, ruler, each) == mark.quote]
            if fitting:
                found[mark] = (exact or fitting)[0]
            else:
                misfits.append(mark)
    while shifted := _shifted(misfits, ruler, usual):  # A title and its abstract may differ.
        found |= shifted
        misfits = [mark for mark in misfits if mark not in shifted]
    return found


def by_word_edges(spans: Iterable[Placed], usual: Counting, *, by_tool: bool) -> Counting:
    """The counting that puts a file's spans on word edges more often than chance could.

    Args:
        spans: Each with its text.
        usual: What is returned unless another beats it, and beats spans that fall anywhere.
        by_tool: A tool wrote the file. Its versions and browsers differ, so less evidence will do.
    """
    sorts: dict[tuple[str, ...], list[Placed]] = defaultdict(list)
    for span in spans:  # A few texts with an emoji must not be lost among many without.
        if len(sort := sorts[span[0].rules]) < _SAMPLE and span not in sort:
            sort.append(span)
    sample = [span for sort in sorts.values() for span in sort]
    if not (cut := sum(edge_score(*span, usual) == _CUT for span in sample)):
        return usual
    tried = [each for each in countings() if any({*each.rules} <= {*rules} for rules in sorts)]
    halves = (_has_one_edge(*span, usual) for span in sample)
    if 2 * cut > len(sample) and sum(halves) < _ON_EDGES * len(sample):
        few = sample[:: 1 + len(sample) // _SAMPLE]
        tried += [each for each in _shifts(tried) if _mends_most(few, each)]
    weights = [_edge_weights(*span) for span in sample]
    gains = {each: _gain(sample, weights, usual, each) - _doubt(each, by_tool) for each in tried}
    best = max(gains, key=gains.__getitem__)
    return best if gains[best] > 0 else usual


def better_of(marks: Sequence[RawSpan], ruler: Ruler, one: Counting, other: Counting) -> Counting:
    """The counting that suits one text's marks by their word edges; `one` if both do as well."""
    if one == other:
        return one
    return max(one, other, key=lambda each: sum(edge_score(ruler, *m[:2], each) for m in marks))


def _text_at(mark: RawSpan, ruler: Ruler, counting: Counting) -> str | None:
    span = ruler.convert(mark.start, mark.end, counting)
    return None if span is None else ruler.text[span[0] : span[1]]


def _fits(mark: RawSpan, ruler: Ruler, counting: Counting) -> bool:
    text = _text_at(mark, ruler, counting)
    return text is not None and same_words(text, mark.quote or "")


def _shifted(misfits: list[RawSpan], ruler: Ruler, usual: Counting) -> dict[RawSpan, Counting]:
    """The marks that one shift mends, if they are at least half, and cannot be so by chance."""
    distinct = list({(mark.start, mark.end, mark.quote): mark for mark in misfits}.values())
    rarest = sorted(distinct, key=lambda mark: -len(mark.quote or ""))[:3]
    tried = sorted(
        dict.fromkeys(each for mark in rarest for each in _shifts_to_quote(mark, ruler)),
        key=lambda each: (len(each.rules), abs(each.shift)),
    )
    few = distinct[:: 1 + len(distinct) // _SAMPLE]
    best = max(tried, key=lambda each: sum(_fits(m, ruler, each) for m in few), default=usual)
    mended = [mark for mark in distinct if _fits(mark, ruler, best)]
    if not mended or 2 * len(mended) < len(distinct):
        return {}
    if len(mended) == 1:  # Most words occur somewhere, so its offsets must be plainly wrong too.
        before, after = (edge_score(ruler, *mended[0][:2], each) for each in (usual, best))
        if before >= after:
            return {}
    return {mark: best for mark in misfits if _fits(mark, ruler, best)}


def _shifts_to_quote(mark: RawSpan, ruler: Ruler) -> Iterator[Counting]:
    """The countings that would put a mark on the nearest places where its quotation occurs."""
    quote, left = mark.quote or "", max(mark.start - _REACH, 0)
    window = ruler.text[left : max(mark.end, 0) + _REACH]
    places = [left + match.start() for match in re.finditer(re.escape(quote), window)]
    places.sort(key=lambda place: abs(place - mark.start))
    for place, counting in product(places[:5], countings(ruler.rules)):
        start, end = (ruler.count(edge, counting) for edge in (place, place + len(quote)))
        if (short := (end - start) - (mark.end - mark.start)) in (0, 1):
            yield Counting(counting.rules, start - mark.start, bool(short))


def _shifts(units: Sequence[Counting]) -> list[Counting]:
    """Inclusive ends are not tried, since `tumor` in `tumors` looks just the same."""
    sizes = [sign * size for size in range(1, _FARTHEST + 1) for sign in (-1, 1)]
    return [Counting(unit.rules, size) for size, unit in product(sizes, units)]


def _has_one_edge(ruler: Ruler, start: int, end: int, counting: Counting) -> bool:
    """Whether a span starts or ends as a word does. Then it may be meant, as `mg` in `10mg` is."""
    if (span := ruler.convert(start, end, counting)) is None:
        return False
    text, (start, end) = ruler.text, span
    starts = text[start].isalnum() and not _INSIDE_WORD.match(text, start)
    return starts or (text[end - 1].isalnum() and not _INSIDE_WORD.match(text, end))


def _mends_most(spans: list[Placed], counting: Counting) -> bool:
    misses = (span for span in spans if edge_score(*span, counting) == _CUT)
    return not any(islice(misses, len(spans) // 4, None))


def _edge_weights(ruler: Ruler, start: int, end: int) -> tuple[float, float, float]:
    """For each edge score, the log odds that a span was counted rightly, and not put at random."""
    near = ruler.text[max(start - 100, 0) : max(start, 0) + 100]
    edges = len(near) - len(_INSIDE_WORD.findall(near)) - sum(map(str.isspace, near))
    chance = min(max(edges / max(len(near), 1), 0.1) ** 2, _ON_EDGES)
    return log((1 - _ON_EDGES) / (1 - chance)), 0, log(_ON_EDGES / chance)


def _gain(
    sample: list[Placed], weights: Sequence[Sequence[float]], usual: Counting, other: Counting
) -> float:
    """The log odds for `other`, from the spans that it moves."""
    before = after = 0.0
    for (ruler, start, end), weight in zip(sample, weights, strict=True):
        if ruler.convert(start, end, other) != ruler.convert(start, end, usual):
            before += weight[edge_score(ruler, start, end, usual)]
            after += weight[edge_score(ruler, start, end, other)]
    return after - max(before, 0)


def _doubt(counting: Counting, by_tool: bool) -> float:
    """The log odds against a counting beforehand. In English, each span brings about 3."""
    shifted = counting.shift or counting.inclusive
    doubt = len(counting.rules) / 2 + (3.5 + log(abs(counting.shift) or 1) if shifted else 0)
    return doubt + (0.5 if by_tool else 4)
