"""A page, and how it becomes one HTML file that needs nothing else."""

import platform
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from typing import ClassVar, Literal

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from matplotlib.axes import Axes

from tiebeam.io.atomic import PathLike, atomic_output
from tiebeam.report.drawing.svg import FULL_WIDTH_IN, HALF_WIDTH_IN, as_svg
from tiebeam.report.provenance import Provenance
from tiebeam.report.words import shortened, visible
from tiebeam.version import __version__

_MOST_FILES, _MOST_DOUBTS = 200, 12
_LONGEST_TEXT, _LONGEST_COMMAND = 2000, 200_000
_LIBRARIES = ("numpy", "scipy", "jax")
_NOTHING_KNOWN = Provenance()

Tone = Literal["neutral", "caution", "alarm"]


@dataclass(frozen=True)
class Chart:
    """A figure of half the page's width or, if `wide`, of all of it."""

    kind: ClassVar[str] = "chart"
    title: str
    draw: Callable[..., Axes]  # called with `ax=`
    caption: str = ""
    wide: bool = False
    height_in: float = 3.1

    def svg(self, wide: bool) -> Markup:
        return Markup(as_svg(self.draw, FULL_WIDTH_IN if wide else HALF_WIDTH_IN, self.height_in))


@dataclass(frozen=True)
class Table:
    """The first `text_columns` cells of a row are text; the rest align right."""

    kind: ClassVar[str] = "table"
    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[object]]
    caption: str = ""
    text_columns: int = 1
    wide: bool = True
    marked: Sequence[int] = ()  # rows to stand out


@dataclass(frozen=True)
class Facts:
    kind: ClassVar[str] = "facts"
    pairs: Sequence[tuple[str, object]]


Block = Chart | Table | Facts


@dataclass(frozen=True)
class Section:
    """One without blocks is left out."""

    title: str
    text: str
    blocks: Sequence[Block]


@dataclass(frozen=True, kw_only=True, repr=False)
class Page:
    subject: str
    headline: str
    tone: Tone
    conclusion: Sequence[str]  # sentences
    key_figures: Sequence[tuple[str, str]]  # value, and what it is
    doubts: Sequence[str]  # those that this result gives cause for
    limits: str  # what no result of this kind can establish
    sections: Sequence[Section]
    seed: object

    def to_html(self, provenance: Provenance = _NOTHING_KNOWN) -> str:
        environment = Environment(
            loader=PackageLoader("tiebeam.report"),
            autoescape=True,
            undefined=StrictUndefined,
            finalize=_as_text,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        libraries = ", ".join(f"{name} {version(name)}" for name in _LIBRARIES)
        return environment.get_template("page.html").render(
            page=self,
            sections=[section for section in self.sections if section.blocks],
            doubts=list(dict.fromkeys(self.doubts)),
            warnings=[
                text for text in dict.fromkeys(provenance.warnings) if text not in self.doubts
            ],
            provenance=provenance,
            command=shortened(provenance.command or "", _LONGEST_COMMAND),
            version=__version__,
            software=f"Python {platform.python_version()}, {libraries}",
            most_files=_MOST_FILES,
            most_doubts=_MOST_DOUBTS,
        )

    def write(self, path: PathLike, provenance: Provenance = _NOTHING_KNOWN) -> None:
        """Write the page, whole or not at all."""
        html = self.to_html(provenance)
        with atomic_output(path) as partial:
            partial.write_text(html, encoding="utf-8")

    def __repr__(self) -> str:
        return f"<Page: {self.headline}>"


def _as_text(value: object) -> str:
    return value if isinstance(value, Markup) else visible(shortened(value, _LONGEST_TEXT))
