"""Simulated searches: invented papers, their look-alikes, and each as several databases give it.

The faults and the look-alikes were chosen by the author of the matching rules, so this shows that
the rules hold together under mixed faults. It cannot show how they do on faults nobody thought of.
"""

import random
import unicodedata

import polars as pl

SYLLABLES = [a + b for a in "bcdfgklmnprstv" for b in ("a", "e", "i", "o", "u", "an", "er", "ol")]
FRAMES = (
    "Effect of {} on {} {} in patients with {} {}: a randomised trial",
    "{} {} and the risk of {} in haemorrhagic {} {}",
    "TNF-α and {} {} predict {} after {} {}: a cohort study",
    "{} versus {} for {} {} in children with type 2 {}",
    "{} {} in {} {} {}",
)


class World:
    """The words, people and journals from which papers are made."""

    def __init__(self, seed, size):
        self.rng = random.Random(seed)
        self.terms = [self.word() for _ in range(200 + size // 5)]
        surnames = [self.word().title().replace("u", "ü", 1) for _ in range(100 + size // 3)]
        self.people = [(name, self.word().title()) for name in surnames]
        self.journals = [
            f"Journal of {self.word().title()} and {self.word().title()}" for _ in range(60)
        ]
        self.serial = 0

    def word(self):
        return "".join(self.rng.choices(SYLLABLES, k=self.rng.randint(3, 4)))

    def prose(self):
        return " ".join(self.rng.choices(self.terms, k=120))

    def paper(self, **given):
        rng = self.rng
        self.serial += 1
        year, page = given.get("year", rng.randint(1995, 2024)), rng.randint(2, 2500)
        journal = given.get("journal", rng.choice(self.journals))
        title = rng.choice(FRAMES).format(*rng.choices(self.terms, k=5))
        return {
            "title": title[0].upper() + title[1:],
            "authors": rng.sample(self.people, rng.randint(1, 8)),
            "year": year,
            "journal": journal,
            "volume": year - 1990 + self.journals.index(journal),
            "issue": str(rng.randint(1, 12)),
            "pages": (page, page + rng.randint(3, 14)),
            "doi": f"10.5555/sim.{self.serial}",
            "pmid": str(10_000_000 + self.serial),
            "abstract": self.prose(),
        } | given

    def look_alike(self, paper):
        """Another paper that is easily taken for this one, and what kind it is."""
        rng, title = self.rng, paper["title"]
        page = rng.randint(2, 900)
        brief = {"pages": (page, page), "abstract": ""}
        team = {"authors": paper["authors"]}
        venue = {"journal": paper["journal"], "year": paper["year"]}
        meeting = brief | {"issue": "Suppl 1", "pmid": "", "abstract": paper["abstract"]}
        words = title.split()
        words[max(range(len(words)), key=lambda n: len(words[n]))] = rng.choice(self.terms)
        kinds = {
            "meeting abstract": team | meeting | {"year": paper["year"] - rng.randint(0, 1)},
            "abstract in the same journal": team | venue | meeting,
            "erratum": team | venue | brief | {"title": f"Erratum: {title}"},
            "letter": venue | brief,
            "reply": team | venue | brief | {"title": f"{title} - Reply"},
            "protocol": team | {"year": paper["year"] - 1, "title": f"{title}: study protocol"},
            "second part": team | venue | {"title": f"{title}. Part II", "issue": paper["issue"]},
            "one word differs": team | venue | {"title": " ".join(words)},
            "update": team | {"journal": paper["journal"], "year": paper["year"] + 2},
        }
        kind = rng.choice(list(kinds))
        return self.paper(**{"title": title} | kinds[kind]), kind

    def record(self, paper):
        """The paper as one database gives it."""
        rng = self.rng
        first, last = paper["pages"]
        short = str(last)[-2:] if first // 100 == last // 100 else last
        record = {name: str(value) for name, value in paper.items()} | {
            "title": self.retitled(paper["title"]),
            "authors": self.listed(paper["authors"]),
            "pages": rng.choice([f"{first}-{last}", f"{first}–{last}", f"{first}-{short}"]),
        }
        if rng.random() < 0.4:
            record["journal"] = "J " + " ".join(w[:5] for w in paper["journal"].split()[2::2])
        if rng.random() < 0.3:
            record["doi"] = f"https://doi.org/{record['doi'].upper()}"
        if rng.random() < 0.03:
            record["pages"] = "12-Mar"
        if rng.random() < 0.04 and paper["pmid"]:  # Online first.
            year = paper["year"] - rng.randint(0, 1)
            record |= {"year": str(year), "volume": "", "issue": "", "pages": ""}
        lost = {"doi": 0.5, "pmid": 0.7, "abstract": 0.3, "issue": 0.15, "pages": 0.06}
        lost |= {"volume": 0.03, "authors": 0.01, "journal": 0.02, "year": 0.01}
        return record | {name: "" for name, chance in lost.items() if rng.random() < chance}

    def retitled(self, title):
        at = self.rng.randrange(len(title))
        faults = (
            (0.2, str.title),
            (0.3, lambda t: t.replace("α", "alpha").replace("haem", "hem").replace("ised", "ized")),
            (0.05, lambda t: t[:at] + t[at + 1 :]),
            (0.03, lambda t: t.split(": a ")[0]),
            (0.05, lambda t: f"[{t}]. [German]"),
            (0.05, lambda t: f"{t}. [Review] [58 refs]"),
            (0.05, str.upper),
        )
        for chance, fault in faults:
            title = fault(title) if self.rng.random() < chance else title
        return title

    def listed(self, authors):
        name, between = self.rng.choice(
            [("{0}, {1}", "; "), ("{0}, {2}.", " and "), ("{0} {2}", ", "), ("{1} {0}", ", ")]
        )
        shown = authors[:3] if self.rng.random() < 0.1 else authors
        text = between.join(name.format(last, first, first[0]) for last, first in shown)
        plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
        return self.rng.choice([text, plain, text.replace("ü", "ue")])


def simulated_search(size, seed=0):
    """`size` records, with the true `paper` and its `kind`. One paper in five has a look-alike."""
    world, rows = World(seed, size), []
    while len(rows) < size:
        papers = [(world.paper(), "paper")]
        if world.rng.random() < 0.2:
            papers.append(world.look_alike(papers[0][0]))
        for paper, kind in papers:
            copies = world.rng.choice([1, 1, 1, 2, 2, 3, 4])
            rows += [
                world.record(paper) | {"paper": paper["doi"], "kind": kind} for _ in range(copies)
            ]
    world.rng.shuffle(rows)
    return pl.DataFrame(rows[:size]).with_row_index("id").cast(pl.String)
