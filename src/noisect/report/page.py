"""A whole report, as one HTML page with no scripts or links, or as Markdown."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from noisect.display.charts import Chart, escaped
from noisect.display.text import printable

_STYLE = """
:root { color-scheme: light dark }
body { font: 16px/1.5 system-ui, sans-serif; max-width: 64rem; margin: 0 auto; padding: 2rem 1rem }
h1 { font-size: 1.6rem; line-height: 1.25; margin: .3rem 0 1rem; overflow-wrap: anywhere }
h2 { font-size: 1.05rem; margin: 2rem 0 .2rem }
p { margin: 0 0 .7rem; font-size: .9rem; opacity: .75 }
pre { font: .85rem/1.5 ui-monospace, monospace; white-space: pre-wrap; overflow-wrap: anywhere;
  background: #8881; border-radius: 6px; padding: .8rem 1rem; margin: .5rem 0 }
.charts { display: grid; column-gap: 3rem;
  grid-template-columns: repeat(auto-fit, minmax(min(24rem, 100%), 1fr)) }
.plot { padding: .8rem .7rem 0 3.6rem; font-size: .75rem }
.plot svg { display: block; width: 100%; height: 10rem; overflow: visible; fill: currentColor }
.ends { display: flex; justify-content: space-between; gap: 2rem; margin-top: .6rem;
  overflow-wrap: anywhere }
"""
# From the first bytes to the last, as every release has written them.
_REPORT = re.compile(
    r'<!doctype html>\n<html lang="en"><head><meta charset="utf-8">\n'
    r".*</style></head>\n<body><p>(git noisect|noisect \w+) · .*</body></html>\n"
    r"|### (git noisect|noisect \w+) · [^\n]*\n\n`{3,}text\n.*\n(`{3,}|</details>)\n",
    re.DOTALL,
)
_MOST_CHARACTERS = 32 * 1024 * 1024  # far beyond any report, and quick to read


def is_report(path: Path) -> bool:
    """Whether the file is one of our reports, with nothing added before or after it."""
    with path.open(encoding="utf-8", errors="replace") as file:
        return bool(_REPORT.fullmatch(file.read(_MOST_CHARACTERS)))


@dataclass(frozen=True)
class Page:
    """`status` is our own wording. All else may hold users' text. `blocks` are (title, text)."""

    status: str
    words: str
    charts: Sequence[Chart]
    blocks: Sequence[tuple[str, str]]

    def html(self) -> str:
        headline, _, details = self.words.partition("\n")
        charts = "".join(
            f"<section><h2>{escaped(chart.title)}</h2><p>{escaped(chart.caption)}</p>"
            f"{chart.html()}</section>\n"
            for chart in self.charts
        )
        blocks = "".join(
            f"<h2>{escaped(title)}</h2><pre>{escaped(text)}</pre>\n" for title, text in self.blocks
        )
        details = details.strip("\n")
        return (
            '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">\n'
            '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
            '<meta http-equiv="Content-Security-Policy" '
            "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
            f"<title>{escaped(headline)}</title><style>{_STYLE}</style></head>\n"
            f"<body><p>{escaped(self.status)}</p><h1>{escaped(headline)}</h1>\n"
            f'<pre>{escaped(details)}</pre>\n<div class="charts">{charts}</div>\n'
            f"{blocks}</body></html>\n"
        )

    def markdown(self) -> str:
        """Users' text goes only in code blocks, where a forge makes no link or mention of it."""
        parts = [f"### {self.status}", _fenced(self.words), "<details><summary>Evidence</summary>"]
        for chart in self.charts:
            parts += [f"**{chart.title}**", _fenced(chart.text())]
        parts.append("</details>")
        for title, text in self.blocks:
            parts += [f"**{title}**", _fenced(text)]
        return "\n\n".join(parts) + "\n"


def _fenced(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{printable(text)}\n{fence}"
