"""The works that the catalogue's results come from, as BibTeX and as a legend names them."""

from dataclasses import dataclass

from stability_bounds.bounds.claims import DERIVED, PAPER, SLIDES
from stability_bounds.bounds.slides.origins import FINE_GRAINED, GRADIENT_DOMINATED, HARDT_RECHT_SINGER
from stability_bounds.core.version import VERSION

_JMLR = "Journal of Machine Learning Research"
_ICML = "International Conference on Machine Learning"
_ACCENTS = str.maketrans({"á": "{\\'a}", "é": "{\\'e}"})


@dataclass(frozen=True)
class Reference:
    kind: str
    key: str
    fields: dict[str, str | int]

    @property
    def bibtex(self) -> str:
        lines = "".join(f"  {name} = {{{value}}},\n" for name, value in self.fields.items())
        return f"@{self.kind}{{{self.key},\n{lines}}}\n".translate(_ACCENTS)

    @property
    def author_and_year(self) -> str:
        names = [author.partition(",")[0].strip("{}") for author in str(self.fields["author"]).split(" and ")]
        return f"{' and '.join(names) if len(names) <= 2 else names[0] + ' et al.'} ({self.fields['year']})"


def _entry(kind: str, key: str, **fields: str | int) -> list[Reference]:
    return [Reference(kind, key, fields)]


def _article(
    key: str, author: str, title: str, journal: str, volume: int, pages: str, year: int
) -> list[Reference]:
    return _entry(
        "article", key, author=author, title=title, journal=journal, volume=volume, pages=pages, year=year
    )


def _preprint(key: str, author: str, number: str, year: int, title: str) -> list[Reference]:
    return _entry("misc", key, author=author, title=title, year=year, eprint=number, archivePrefix="arXiv")


REFERENCES = {
    PAPER: _article(
        "fan2024pointwise",
        "Fan, Jun and Lei, Yunwen",
        "High-probability generalization bounds for pointwise uniformly stable algorithms",
        "Applied and Computational Harmonic Analysis",
        70,
        "101632",
        2024,
    ),
    SLIDES: _entry(
        "misc",
        "lei2023sgd",
        author="Lei, Yunwen",
        title="Stochastic gradient descent: algorithmic stability and implicit regularization",
        howpublished="Talk at the 6th Young Scholar Symposium, East Asia Section of the Inverse Problems "
        "International Association",
        note="Joint work with Yiming Ying",
        year=2023,
    ),
    HARDT_RECHT_SINGER: _entry(
        "inproceedings",
        "hardt2016train",
        author="Hardt, Moritz and Recht, Benjamin and Singer, Yoram",
        title="Train faster, generalize better: stability of stochastic gradient descent",
        booktitle=_ICML,
        pages="1225--1234",
        year=2016,
    ),
    FINE_GRAINED: _entry(
        "inproceedings",
        "lei2020fine",
        author="Lei, Yunwen and Ying, Yiming",
        title="Fine-grained analysis of stability and generalization for stochastic gradient descent",
        booktitle=_ICML,
        pages="5809--5819",
        year=2020,
    ),
    GRADIENT_DOMINATED: _entry(
        "inproceedings",
        "lei2021sharper",
        author="Lei, Yunwen and Ying, Yiming",
        title="Sharper generalization bounds for learning with gradient-dominated objective functions",
        booktitle="International Conference on Learning Representations",
        year=2021,
    ),
    DERIVED: _entry(
        "manual",
        "stabilitybounds",
        author="{Stability Bounds}",
        year=2027,
        title="Stability Bounds: derivations",
        note=f"Version {VERSION}",
    ),
    "Bousquet and Elisseeff, Stability and Generalization": _article(
        "bousquet2002stability",
        "Bousquet, Olivier and Elisseeff, André",
        "Stability and generalization",
        _JMLR,
        2,
        "499--526",
        2002,
    ),
    "Bousquet, Klochkov and Zhivotovskiy, Sharper Bounds for Uniformly Stable Algorithms": _entry(
        "inproceedings",
        "bousquet2020sharper",
        author="Bousquet, Olivier and Klochkov, Yegor and Zhivotovskiy, Nikita",
        title="Sharper bounds for uniformly stable algorithms",
        booktitle="Conference on Learning Theory",
        pages="610--626",
        year=2020,
    ),
    "Feldman and Vondrák, 2018": _entry(
        "inproceedings",
        "feldman2018generalization",
        author="Feldman, Vitaly and Vondrák, Jan",
        title="Generalization bounds for uniformly stable algorithms",
        booktitle="Advances in Neural Information Processing Systems",
        volume=31,
        year=2018,
    ),
    "Nguyen-Cung and Nguyen, arXiv:2608.09870": _preprint(
        "nguyencung2026logarithmic",
        "Nguyen-Cung, Thanh and Nguyen, Binh T.",
        "2608.09870",
        2026,
        "Logarithmic-free moment and generalization bounds for uniformly stable algorithms",
    ),
    "Bartlett and Mendelson": _article(
        "bartlett2002rademacher",
        "Bartlett, Peter L. and Mendelson, Shahar",
        "Rademacher and {G}aussian complexities: risk bounds and structural results",
        _JMLR,
        3,
        "463--482",
        2002,
    ),
    "Clopper and Pearson": _article(
        "clopper1934confidence",
        "Clopper, C. J. and Pearson, E. S.",
        "The use of confidence or fiducial limits illustrated in the case of the binomial",
        "Biometrika",
        26,
        "404--413",
        1934,
    ),
    "Chernoff and Hoeffding": _article(
        "hoeffding1963probability",
        "Hoeffding, Wassily",
        "Probability inequalities for sums of bounded random variables",
        "Journal of the American Statistical Association",
        58,
        "13--30",
        1963,
    ),
    "Langford and Seeger; Maurer": _preprint(
        "maurer2004note",
        "Maurer, Andreas",
        "cs/0411099",
        2004,
        "A note on the {PAC} {B}ayesian theorem",
    ),
    "Gaffke; Vlassis and Thomas": _article(
        "gaffke2005three",
        "Gaffke, Norbert",
        "Three test statistics for a nonparametric one-sided hypothesis on the mean of a nonnegative variable",
        "Mathematical Methods of Statistics",
        14,
        "451--467",
        2005,
    )
    + _preprint(
        "vlassis2026exact",
        "Vlassis, Nikos and Thomas, Philip S.",
        "2607.08415",
        2026,
        "An exact distribution-free test for means of nonnegative random variables",
    ),
}
