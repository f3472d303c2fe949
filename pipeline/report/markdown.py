"""A report as Markdown, with its figures as files beside it."""

import re
from collections.abc import Sequence

from pipeline.report.document import Block, Cell, Figure, Heading, Paragraph, ReportTable, printable

# An underscore inside a word is already plain. The last three would start a link on GitHub.
_MARKUP = re.compile(r"[\\`*\[\]<>|&~$#]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.|@")


def figure_path(figure: Figure) -> str:
    return f"figures/{figure.name}.svg"


def to_markdown(blocks: Sequence[Block]) -> str:
    return "\n\n".join(map(_block, blocks)) + "\n"


def _block(block: Block) -> str:
    match block:
        case Heading(level, text):
            return f"{'#' * level} {_escape(text)}"
        case Paragraph(text, warning):
            return f"> **{_escape(text)}**" if warning else _escape(text)
        case Figure():
            return f"![{_escape(block.caption)}]({figure_path(block)})\n\n{_escape(block.caption)}"
        case ReportTable(header, rows, numeric):
            rule = ["---", *["---:" if numeric else "---"] * (len(header) - 1)]
            lines = [list(map(_escape, header)), rule, *(list(map(_cell, row)) for row in rows)]
            return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _cell(cell: Cell) -> str:
    mark = {"plain": "", "best": "**", "missing": "*"}[cell.style]
    return f"{mark}{_escape(cell.text)}{mark} {_escape(cell.detail)}".strip()


def _escape(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", printable(text))
