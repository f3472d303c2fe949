"""A report as one HTML page, with no script and nothing to fetch."""

import html
from collections.abc import Sequence
from pathlib import Path

from pipeline.report.document import Block, Cell, Figure, Heading, Paragraph, ReportTable, printable

_PAGE = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<title>{title}</title>
<link rel="icon" href="data:,">
<style>
{style}</style>
</head>
<body>
<nav aria-label="Contents">
{contents}
</nav>
<main>
{body}
</main>
</body>
</html>
"""


def to_html(blocks: Sequence[Block]) -> str:
    """The first heading is the page's title."""
    headings = [(place, block) for place, block in enumerate(blocks) if isinstance(block, Heading)]
    links = (f'<a class="level-{h.level}" href="#section-{place}">{_escape(h.text)}</a>' for place, h in headings)
    return _PAGE.format(
        title=_escape(headings[0][1].text),
        style=Path(__file__).with_name("page.css").read_text(encoding="utf-8"),
        contents="\n".join(links),
        body="\n".join(_block(place, block) for place, block in enumerate(blocks)),
    )


def _block(place: int, block: Block) -> str:
    match block:
        case Heading(level, text):
            return f'<h{level} id="section-{place}">{_escape(text)}</h{level}>'
        case Paragraph(text, warning):
            return f'<p class="warning">{_escape(text)}</p>' if warning else f"<p>{_escape(text)}</p>"
        case Figure(_, caption, svg):
            return f'<figure><div class="scroll">{svg}</div><figcaption>{_escape(caption)}</figcaption></figure>'
        case ReportTable(header, rows, numeric):
            head = "".join(f'<th scope="col">{_escape(text)}</th>' for text in header)
            body = "\n".join(
                f'<tr><th scope="row">{_cell(name)}</th>{"".join(f"<td>{_cell(cell)}</td>" for cell in cells)}</tr>'
                for name, *cells in rows
            )
            return (
                f'<div class="scroll"><table class="{"numeric" if numeric else "text"}">'
                f"<thead><tr>{head}</tr></thead><tbody>\n{body}\n</tbody></table></div>"
            )


def _cell(cell: Cell) -> str:
    text = _escape(cell.text) if cell.style == "plain" else f'<span class="{cell.style}">{_escape(cell.text)}</span>'
    return f"{text} <small>{_escape(cell.detail)}</small>" if cell.detail else text


def _escape(text: str) -> str:
    return html.escape(printable(text))
