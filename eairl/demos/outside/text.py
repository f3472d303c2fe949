"""A text table with a row for each step, as a program or a spreadsheet saves it."""

import csv
import itertools
import re
import statistics
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from eairl.demos import limits
from eairl.demos.outside.keys import NoObservationsError
from eairl.errors import EairlError

_SAMPLE_LINES, _ROWS_AT_ONCE = 60, 5000
_WORDS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0} | dict.fromkeys(["", "na", "n/a", "null", "none"], np.nan)
_ERROR = re.compile(r"#(N/A|NV|###+|[A-Z/0]+[!?])")  # as in #DIV/0!
_POINT, _COMMA = re.compile(r"[-+−]?\d*\.\d+([eE][-+]?\d+)?"), re.compile(r"[-+−]?\d*,\d+([eE][-+]?\d+)?")


class TextTable:
    """Columns by name, or by number from 0 if there is no header. A column of text is an error only if it is used."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
            head = list(itertools.islice(filter(str.strip, file), _SAMPLE_LINES))
            if any("\0" in line for line in head):
                raise EairlError(f"{path} is not UTF-8 text. Save it as CSV UTF-8.")
            self._delimiter = _delimiter(head)
            file.seek(0)
            rows = self._rows(file)
            sample = self._take_header(list(itertools.islice(rows, _SAMPLE_LINES)))
            self._columns = {name: _Column() for name in self.names}
            self.rows, self._lines = 0, [np.zeros(0, int)]
            rows = itertools.chain(sample, rows)
            while block := list(itertools.islice(rows, _ROWS_AT_ONCE)):
                self._add(block)
        self.lines = np.concatenate(self._lines)

    def _rows(self, lines: Iterable[str]) -> Iterator[tuple[int, list[str]]]:
        """Each row that is not empty, with its line number."""
        if self._delimiter == " ":
            lines = (line.strip().replace("# ", "#", 1) for line in lines)
        reader = csv.reader(lines, delimiter=self._delimiter, skipinitialspace=True)
        return ((reader.line_num, row) for row in reader if any(map(str.strip, row)))

    def _take_header(self, sample: list[tuple[int, list[str]]]) -> list[tuple[int, list[str]]]:
        """The rows after any title, header and line of units."""
        cells = [cell.strip() for _, row in sample for cell in row]
        self._decimal_comma = sum(map(bool, map(_COMMA.fullmatch, cells))) > sum(
            map(bool, map(_POINT.fullmatch, cells))
        )
        numbers = [sum(self._is_number(cell) or bool(_ERROR.fullmatch(cell)) for cell in row) for _, row in sample]
        if not any(numbers):
            raise NoObservationsError(
                f"{self.path} holds no rows of numbers. Give a table with a row for each step.",
                sample[0][1] if sample else [],
            )
        usual = statistics.median(count for count in numbers if count)
        first = next(index for index, count in enumerate(numbers) if count > usual / 2)
        while first and numbers[first - 1] == sum(map(bool, map(str.strip, sample[first - 1][1]))):
            first -= 1  # a row of numbers and gaps, such as an observation before any action
        counted = [cell for cell in sample[first][1] if cell]  # pandas numbers the columns that have no names
        if len(counted) > 2 and counted == [str(number) for number in range(len(counted))]:
            first += 1
        body = sample[first:]
        width = Counter(len(row) for _, row in body).most_common(1)[0][0]
        filled = max(_filled_width(row) for _, row in body)
        headers = [row for _, row in sample[:first] if 2 * sum(map(bool, row)) > min(width, filled)]
        header = max(headers, key=lambda row: len(set(row) - {""}), default=[])
        self.has_header, self._header = bool(header), header
        names = [cell.strip().lstrip("#").strip() for cell in header[: _filled_width(header)]]
        names += [""] * (min(width, filled) - len(names))
        self.names = [name or str(index) for index, name in enumerate(names)]
        self._repeated = {name for name, count in Counter(self.names).items() if count > 1}
        return body

    def _add(self, block: list[tuple[int, list[str]]]) -> None:
        width = len(self.names)
        block = [(line, row) for line, row in block if row != self._header and not self._is_comment(row)]
        for line, row in block:
            if len(row) > width and any(map(str.strip, row[width:])):
                raise EairlError(f"{self.path}, line {line}: {len(row)} values where there are {width} columns.")
            row += [""] * (width - len(row))
        self.rows += len(block)
        limits.require_within(self.rows, limits.MAX_STEPS, "rows")
        lines = [line for line, _ in block]
        self._lines.append(np.array(lines, int))
        for name, cells in zip(self.names, zip(*(row for _, row in block), strict=False), strict=False):
            self._columns[name].add(cells, lines, self._decimal_comma)

    def _is_comment(self, row: list[str]) -> bool:
        """A row of data may start with # too: a spreadsheet's error, or a step that was struck out and leaves a gap."""
        if not row[0].startswith("#"):
            return False
        numbers = sum(self._is_number(cell.lstrip("#")) for cell in row)
        return not (_ERROR.fullmatch(row[0].strip()) or (len(row) >= len(self.names) and 2 * numbers >= len(row)))

    def _is_number(self, cell: str) -> bool:
        return bool(cell.strip()) and parse_cell(cell, self._decimal_comma) is not None

    def column(self, name: str) -> np.ndarray:
        """Numbers, with NaN for empty cells; or text, if the column holds no number at all."""
        column = self._columns[name]
        if name in self._repeated:
            raise EairlError(f"{self.path} has several columns named {name!r}. Give each its own name.")
        if column.first_text and column.has_numbers:
            line, cell = column.first_text
            raise EairlError(f"{self.path}, line {line}: {cell!r} in column {name!r} is not a number. Mend that row.")
        if len({block.shape[1:] for block in column.blocks}) > 1 or column.ragged:
            raise EairlError(f"{self.path}: the lists in column {name!r} differ in length. Make them alike.")
        return np.concatenate(column.blocks)


class _Column:
    def __init__(self) -> None:
        self.blocks: list[np.ndarray] = []
        self.first_text: tuple[int, str] | None = None
        self.has_numbers = self.ragged = False

    def add(self, cells: Sequence[str], lines: list[int], decimal_comma: bool) -> None:
        if not decimal_comma:
            try:
                self.blocks.append(np.fromiter(map(float, cells), float, len(cells)))
                self.has_numbers = True
                return
            except ValueError:
                pass  # some cell needs a closer look
        values: list[Any] = [parse_cell(cell, decimal_comma) for cell in cells]
        self.has_numbers |= any(value is not None and value == value for value in values)
        if None in values:
            row = values.index(None)
            self.first_text = self.first_text or (lines[row], cells[row])
            self.blocks.append(np.array([cell.strip() for cell in cells], object))
            return
        widths = {len(value) for value in values if isinstance(value, list)}
        if len(widths) > 1:
            self.ragged = True
        else:
            self.blocks.append(np.array([np.broadcast_to(v, tuple(widths)) for v in values] if widths else values))


def parse_cell(cell: str, decimal_comma: bool) -> float | list[float] | None:
    """A number, a list of them as in `[0.1, 2]`, or None for text."""
    text = unicodedata.normalize("NFKC", cell).strip().lower().replace("−", "-")
    if text in _WORDS:
        return _WORDS[text]
    try:
        # A lone number in round brackets is an accountant's negative, not a list.
        if text[0] + text[-1] == "[]" or (text[0] + text[-1] == "()" and "," in text and not decimal_comma):
            return [float(item) for item in re.findall(r"[^\s,;\[\]()]+", text)]
        if decimal_comma:
            return None if "." in text else float(text.replace(",", "."))
        return float(text)
    except ValueError:
        return None


def _filled_width(row: list[str]) -> int:
    return max((index + 1 for index, cell in enumerate(row) if cell.strip()), default=0)


def _delimiter(lines: list[str]) -> str:
    """The first that splits most lines. A comma comes late, because beside any other it is a decimal mark."""
    for candidate in "\t;|,":
        if 2 * sum(len(row) > 1 for row in csv.reader(lines, delimiter=candidate)) > len(lines):
            return candidate
    unquoted = [re.sub(r'"[^"]*"', "", line) for line in lines]
    return " " if 2 * sum(len(line.split()) > 1 for line in unquoted) > len(lines) else ","
