"""Superscripts, formulas, entities and LaTeX keep their meaning as plain text."""

import pytest

from crowdtally.formats.corpus import read_corpus
from crowdtally.formats.items import read_items
from crowdtally.formats.syntax.latex import from_latex
from crowdtally.formats.syntax.markup import plain_text

pytestmark = pytest.mark.usefixtures("heard")

TAGGED = {
    "3 x 10<sup>-8</sup> and 10<sup><i>2</i></sup>": "3 x 10⁻⁸ and 10²",
    "10<sup>2.5</sup>, 2<sup>n</sup>, <sup>99m</sup>Tc": "10^(2.5), 2^(n), ^(99m)Tc",
    "Ca<sup>2+</sup> on the 1<sup>st</sup> day": "Ca²⁺ on the 1st day",
    "H<sub>2</sub>O, log<sub>2</sub>8, 101<sub>2</sub>": "H2O, log₂8, 101₂",
    "x<sub>i+1</sub>": "x_(i+1)",
    "<math> <msup> <mn>10</mn> <mrow><mo>−</mo><mn>6</mn></mrow> </msup> </math>": "10⁻⁶",
    "<math><mfrac><mn>1</mn><mn>2</mn></mfrac><msqrt><mn>16</mn></msqrt></math>": "1/2√16",
    "<math><msubsup><mi>x</mi><mn>1</mn><mn>2</mn></msubsup></math>": "x₁²",
    "<math><mmultiscripts><mi>F</mi><mprescripts/><none/><mn>18</mn></mmultiscripts></math>": "¹⁸F",
    "<math><semantics><mn>5</mn><annotation>5</annotation></semantics></math>": "5",
}


def in_pubmed(text):
    text = text.replace("<math>", '<math xmlns="http://www.w3.org/1998/Math/MathML">')
    inner = f"<PMID>11</PMID><Abstract><AbstractText>{text}</AbstractText></Abstract>"
    return f"<PubmedArticle><MedlineCitation>{inner}</MedlineCitation></PubmedArticle>"


@pytest.mark.parametrize(("text", "expected"), TAGGED.items())
def test_tags_are_read_alike_in_every_container(text, expected, save):
    for content in (
        in_pubmed(text),
        f"TY  - JOUR\nAB  - {text}\nER  -\n",
        f"PMID- 11\nAB  - {text}\n",
        f"@article{{a, abstract = {{{text}}}}}",
        f"id\ttitle\tabstract\n1\tGout\t{text}\n",
    ):
        assert read_items(save(content, "export"))["abstract"].to_list() == [expected]


def test_a_superscript_in_bioc(save):
    passage = "<passage><offset>0</offset><text>10<sup>6</sup>  cells</text></passage>"
    path = save(f"<collection><document><id>a</id>{passage}</document></collection>")
    assert read_corpus(path).documents["a"].text == "10⁶  cells"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("p &lt; 0.05 &amp;amp; &#x3b1; &ge; 1", "p < 0.05 & α ≥ 1"),
        ("<h4>Aim</h4>None.<br/>CO<inf>2</inf>", "Aim None. CO2"),
        ("10<SUP>6</SUP> and 10<sup>7", "10⁶ and 10⁷"),
        ("a </sup>stray end", "a stray end"),
        ("<sup>" * 5000 + "2", "²"),
    ],
    ids=range(5),
)
def test_untidy_html(text, expected):
    assert plain_text(text).strip("^()") == expected


@pytest.mark.parametrize("text", ["p<0.05 or a<b and c>d", "<LOD>  R&D; &notch; x?a=1&copy=2"])
def test_text_that_only_resembles_markup_stays(text):
    assert plain_text(text) == text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"M{\"u}ller, \v{C}ech, na\"{\i}ve, {\O}re, gro\ss e", "Müller, Čech, naïve, Øre, große"),
        (r"10\textsuperscript{6}, 10$^{\textrm{-3}}$, $2^n$, CO$_2$", "10⁶, 10⁻³, 2^(n), CO2"),
        (r"10{\textless}sup{\textgreater}6{\textless}/sup{\textgreater}", "10⁶"),
        (r"$\alpha \leq 5$, \emph{in vivo}, 37$^\circ$C, {[}1]", "α ≤ 5, in vivo, 37°C, [1]"),
        (r"R\&D at {\$}5--7, IL_6, 10^6, 10{\^{}}6", "R&D at $5–7, IL_6, 10^6, 10^6"),
        (r"$\frac{1}{2}$ of {A}{B}", r"\frac{1}{2} of AB"),
    ],
    ids=range(6),
)
def test_latex(text, expected):
    assert plain_text(from_latex(text)) == expected
