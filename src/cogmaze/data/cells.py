"""A column of cells as people type them, read as labels, numbers or times."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cogmaze.arrays import Bools, Floats, Ints
from cogmaze.data.writing import unprotect

Codes = NDArray[np.integer]

NOT_AVAILABLE = ("", "-", "na", "n/a", "#n/a", "nan", "null")
SECONDS_IN = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1.0),
    **dict.fromkeys(("ms", "msec", "millisecond", "milliseconds"), 0.001),
    **dict.fromkeys(("min", "minute", "minutes"), 60.0),
}

_TRUTH = {"true": 1.0, "yes": 1.0, "y": 1.0, "false": 0.0, "no": 0.0, "n": 0.0}
_PLAIN_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
_CLOCK = r"^(?:(?P<h>\d+):)?(?P<m>\d+):(?P<s>\d+(?:[.,]\d*)?)$"
_STAMP = r"^(?P<day>\d{4}-\d\d-\d\d)[T ](?P<clock>[\d:.]+)(?:Z|[+-]\d\d:?\d\d)?$"


def fold(text: str) -> str:
    """Return what the spellings of one name have in common: "LF " and "lf", or "1" and "1.0"."""
    return _whole(unicodedata.normalize("NFKC", text).strip().casefold())


def _whole(text: str) -> str:
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", text)


@dataclass(frozen=True)
class Column:
    """A column's text: row `i` holds ``values[codes[i]]``.

    Logs repeat a few words millions of times, so all work is done on `values`. They are
    distinct within each of their chunks.
    """

    header: str
    values: pa.ChunkedArray
    codes: Codes
    unit: str = ""
    prefers_decimal_comma: bool = False

    @classmethod
    def from_chunks(cls, header: str, chunks: Iterable[pa.DictionaryArray]) -> Self:
        chunks = list(chunks)
        starts = np.cumsum([0, *(len(chunk.dictionary) for chunk in chunks)])
        small = np.min_scalar_type(starts[-1])
        codes = [
            (chunk.indices.to_numpy() + start).astype(small)
            for chunk, start in zip(chunks, starts, strict=False)
        ]
        values = pa.chunked_array([chunk.dictionary for chunk in chunks], pa.string())
        return cls(header, values, np.concatenate([np.empty(0, small), *codes]))

    def __getitem__(self, rows: Ints | Bools | slice) -> Self:
        return replace(self, codes=self.codes[rows])

    def cell(self, row: int) -> str:
        return self.values[int(self.codes[row])].as_py()

    def holds(self, *words: str) -> Bools:
        """Say which cells are one of these words, in any letter case."""
        wanted = pa.array([word.lower() for word in words])
        found = self._convert(lambda text: pc.is_in(pc.utf8_lower(text), wanted).to_numpy(False))
        return found[self.codes]

    @property
    def is_missing(self) -> Bools:
        return self.holds(*NOT_AVAILABLE)

    def labels(self, *, any_case: bool = True) -> tuple[Codes, list[str]]:
        """Return each row's index among the distinct labels, and each label as first spelt."""
        encoded = self.values.combine_chunks().dictionary_encode()
        texts = encoded.dictionary.to_pylist()
        if any(text.startswith("'") for text in texts):
            texts = list(unprotect(pd.Series(texts, dtype="str")))
        texts = [_whole(unicodedata.normalize("NFC", text)) for text in texts]
        index: dict[str, int] = {}
        label = [index.setdefault(fold(text) if any_case else text, len(index)) for text in texts]
        first = np.unique(label, return_index=True)[1]
        label_of_value = np.array(label, self.codes.dtype)[encoded.indices.to_numpy()]
        return label_of_value[self.codes], [texts[i] for i in first]

    def look_up(self, known: Mapping[str, int], unknown: int) -> Codes:
        """Return the number that each cell's word stands for."""
        codes, labels = self.labels()
        folded = {fold(word): number for word, number in known.items()}
        return np.array([folded.get(fold(label), unknown) for label in labels], np.int16)[codes]

    def numbers(self) -> Floats:
        """Return each cell's number, or NaN if it holds none beyond doubt."""
        return self._numbers()[self.codes]

    def amounts(self) -> Floats:
        """Return numbers, with TRUE and yes as 1, and FALSE and no as 0."""
        words, meanings = pa.array(list(_TRUTH)), pa.array(list(_TRUTH.values()))
        truth = self._convert(
            lambda text: meanings.take(pc.index_in(pc.utf8_lower(text), words)).to_numpy(False)
        )
        return np.where(np.isnan(truth), self._numbers(), truth)[self.codes]

    def seconds(self, seconds_in_unit: float = 1.0) -> Floats:
        """Return times given as numbers, as h:mm:ss or as ISO dates with a time of day."""
        found = self._numbers()
        found *= seconds_in_unit
        if self.is_clock:
            found = np.where(np.isnan(found), self._convert(_read_clock), found)
        return found[self.codes]

    @property
    def is_clock(self) -> bool:
        return bool(pc.any(pc.match_substring(self.values, ":")).as_py())

    def _convert(self, convert: Callable[[pa.Array], np.ndarray]) -> np.ndarray:
        return np.concatenate([convert(chunk) for chunk in self.values.chunks])

    def _numbers(self) -> Floats:
        if not pc.any(pc.match_substring_regex(self.values, r"[^\w.:/+-]")).as_py():
            return self._convert(_read_plain)
        with_point = self._convert(lambda text: _read_grouped(text, ".", ","))
        with_comma = self._convert(lambda text: _read_grouped(text, ",", "."))
        only_point = np.isnan(with_comma) & ~np.isnan(with_point)
        only_comma = np.isnan(with_point) & ~np.isnan(with_comma)
        # "1,234" reads both ways, so it follows the column's other cells, or else the file.
        if only_point.any() and not only_comma.any():
            return with_point
        if (only_comma.any() or self.prefers_decimal_comma) and not only_point.any():
            return with_comma
        agreed = np.where(with_point == with_comma, with_point, np.nan)
        return np.select([only_point, only_comma], [with_point, with_comma], agreed)


def encode(text: pa.Array) -> pa.DictionaryArray:
    """Trim cells, and store each distinct one once."""
    return pc.utf8_trim(text.fill_null(""), " \t\r\n\0\xa0\u202f\u3000\ufeff").dictionary_encode()


def _read_plain(text: pa.Array) -> Floats:
    numbers = pc.if_else(pc.match_substring_regex(text, _PLAIN_NUMBER), text, None)
    found = numbers.cast(pa.float64()).to_numpy(zero_copy_only=False)
    return np.where(np.isfinite(found), found, np.nan)


def _read_grouped(text: pa.Array, decimal: str, thousands: str) -> Floats:
    text = pc.replace_substring(pc.utf8_normalize(text, "NFKC"), "−", "-")
    grouped = rf"^[+-]?[1-9]\d{{0,2}}([{thousands} ']\d{{3}})+([{decimal}]\d*)?$"
    bare = pc.replace_substring_regex(text, f"[{thousands} ']", "")
    text = pc.if_else(pc.match_substring_regex(text, grouped), bare, text)
    text = pc.if_else(pc.match_substring(text, thousands), None, text)
    return _read_plain(pc.replace_substring(text, decimal, "."))


def _read_clock(text: pa.Array) -> Floats:
    day, clock = pc.extract_regex(text, _STAMP).flatten()
    midnight = pc.strptime(day, "%Y-%m-%d", "s", error_is_null=True).cast(pa.int64())
    hours, minutes, seconds = (
        _read_plain(pc.replace_substring(part, ",", "."))
        for part in pc.extract_regex(pc.coalesce(clock, text), _CLOCK).flatten()
    )
    return midnight.fill_null(0).to_numpy() + 3600 * np.nan_to_num(hours) + 60 * minutes + seconds
