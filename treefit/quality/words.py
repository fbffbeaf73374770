"""Short exact matches between sequences, which show those that are reversed or out of step.

A *word* is a run of letters, gaps skipped, that is too long to match by chance. Each row's words
are looked up in a few *anchor* rows. In a sound alignment they are found in the same column. In a
row that is out of step they are found in another, and in a reversed row only the words of its
reverse complement are found. NumPy alone does this, so that a planner can ask without the compiler.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from treefit.model.alignment import STATES, Alignment
from treefit.model.arrays import Bools, Bytes, Ints

#: The work is bounded. Each of these is a total, and the range that one row's part is kept within.
_ANCHOR_CELLS, _ANCHORS = 2**17, (7, 24)
_CELLS, _COLUMNS = 2**25, (2048, 32768)
_PROBES, _PROBES_A_ROW = 2**17, (64, 2048)
#: The columns read are in so many blocks, placed symmetrically so that a reversed row meets them.
_BLOCKS = 4
_CELLS_PER_PASS = 2**22

#: A word matches an unrelated row by chance about once in so many tries.
_RARITY = 2000
#: The number of equally common letters that would match by chance as often as real ones do.
_EFFECTIVE_STATES = {"dna": 3.7, "protein": 15}
#: A row and an anchor are on one strand, or on opposite ones, if so many words say so, and so many
#: times more than say otherwise.
_STRAND_WORDS, _STRAND_ODDS = 3, 3
#: A row that shares so many words with most anchors is on their strand, with no look at the other.
_PLAIN_WORDS = 10
#: In a stretch that is out of step, a word in its place cancels so many that are not.
_IN_PLACE_WEIGHT = 3


class Matches(NamedTuple):
    """For each row, what its words found in the anchors."""

    reversed: Bools
    #: The words that most anchors with a match have in the same column, and in another.
    in_place: Ints
    moved: Ints
    #: The stretch with the most moved words: their number, less the weighted words in place, and
    #: its first and last column.
    stretch: Ints
    first: Ints
    last: Ints


class _Words(NamedTuple):
    """Arrays with a row a sequence. `real` is false for the padding of short ones."""

    forward: Ints
    backward: Ints
    column: Ints
    real: Bools


def match_words(alignment: Alignment, rows: Ints) -> Matches:
    """Compare these rows, in O(rows) time whatever their length. The anchors are among them."""
    columns = _examined(alignment.sites, int(np.clip(_CELLS // len(rows), *_COLUMNS)))
    size = 1
    while _EFFECTIVE_STATES[alignment.alphabet] ** size < _RARITY * len(columns):
        size += 1
    anchors = spaced(rows, int(np.clip(_ANCHOR_CELLS // len(columns), *_ANCHORS)))
    indexes = [_Index(_words(alignment, anchors[[k]], columns, size)) for k in range(len(anchors))]
    probes = int(np.clip(_PROBES // len(rows), *_PROBES_A_ROW))
    parts = [
        _match(_words(alignment, part, columns, size, probes), part[:, None] == anchors, indexes)
        for part in _passes(rows, len(columns))
    ]
    return Matches(*map(np.concatenate, zip(*parts, strict=True)))


def spaced(items: Ints, most: int) -> Ints:
    """At most so many of the items, evenly spread."""
    count = min(most, len(items))
    return items[(2 * np.arange(count) + 1) * len(items) // (2 * count)]


def state_codes(alignment: Alignment) -> Bytes:
    """For each character, its state's number from 1, or 0 if it is no call."""
    states = list(STATES[alignment.alphabet].encode())
    codes = np.zeros(256, np.uint8)
    codes[states] = 1 + np.arange(len(states))
    return codes


def best_runs(gains: Ints) -> tuple[Ints, Ints, Ints]:
    """Along the last axis, the run with the highest sum: that sum, its start and its stop."""
    sums = np.insert(gains.cumsum(axis=-1), 0, 0, axis=-1)
    rises = sums - np.minimum.accumulate(sums, axis=-1)
    stop = rises.argmax(axis=-1)
    at_a_low = (rises == 0) & (np.arange(sums.shape[-1]) <= stop[..., None])
    return rises.max(axis=-1), sums.shape[-1] - 1 - at_a_low[..., ::-1].argmax(axis=-1), stop


def _examined(sites: int, most: int) -> Ints:
    if sites <= most:
        return np.arange(sites)
    width = most // _BLOCKS
    starts = np.arange(_BLOCKS) * (sites - width) // (_BLOCKS - 1)
    return (starts[:, None] + np.arange(width)).ravel()


def _passes(rows: Ints, width: int) -> Iterator[Ints]:
    step = max(1, _CELLS_PER_PASS // width)
    return (rows[start : start + step] for start in range(0, len(rows), step))


def _words(alignment: Alignment, rows: Ints, columns: Ints, size: int, most: int = 0) -> _Words:
    """Every word of the rows or, given `most`, up to so many that overlap by half at most."""
    table = state_codes(alignment)
    codes = table.take([alignment.characters[row].take(columns) for row in rows])
    cells, letters = np.flatnonzero(codes), np.count_nonzero(codes, axis=1)
    step = np.maximum(size // 2, -(-letters // most)) if most else np.ones_like(letters)
    offsets = np.arange(max(1, (letters // step).max())) * step[:, None]
    real = offsets + size <= letters[:, None]
    at = ((letters.cumsum() - letters)[:, None] + offsets) * real
    states = np.append(codes.ravel()[cells] - 1, np.zeros(size, np.uint8))
    base = len(STATES[alignment.alphabet])
    forward, backward = np.zeros((2, *at.shape), np.int64)
    for k in range(size):
        forward = forward * base + states[at + k]
        if alignment.alphabet == "dna":  # In the order AGCT, a base's complement is its mirror.
            backward = backward * base + (base - 1 - states[at + size - 1 - k])
    column = columns[np.append(cells, 0)[at] % len(columns)]
    return _Words(forward, backward if alignment.alphabet == "dna" else backward - 1, column, real)


class _Index:
    """An anchor's words. One that it has twice says nothing of place, and is dropped."""

    def __init__(self, words: _Words) -> None:
        found, first, count = np.unique(
            words.forward[words.real], return_index=True, return_counts=True
        )
        self.words = np.append(found[count == 1], np.iinfo(np.int64).max)
        self.columns = np.append(words.column[words.real][first[count == 1]], -1)

    def find(self, words: Ints) -> Ints:
        """Each word's column, or -1."""
        at = np.searchsorted(self.words, words)
        return np.where(self.words[at] == words, self.columns[at], -1)


def _lookups(words: Ints, real: Bools, indexes: list[_Index]) -> Iterator[Ints]:
    """For each anchor, the column in which it has each word, or -1."""
    distinct, inverse = np.unique(np.where(real, words, -1), return_inverse=True)
    return (index.find(distinct)[inverse].reshape(words.shape) for index in indexes)


def _match(words: _Words, is_anchor: Bools, indexes: list[_Index]) -> Matches:
    same, opposite = np.zeros((2, *is_anchor.shape), np.int64)
    here, elsewhere = np.zeros((2, *words.real.shape), np.int8)
    for k, column in enumerate(_lookups(words.forward, words.real, indexes)):
        same[:, k] = np.count_nonzero(column >= 0, axis=1)
        found = (column >= 0) & ~is_anchor[:, k, None]
        here += found & (column == words.column)
        elsewhere += found & (column != words.column)
    doubtful = np.flatnonzero(2 * (same >= _PLAIN_WORDS).sum(axis=1) <= len(indexes))
    for k, column in enumerate(_lookups(words.backward[doubtful], words.real[doubtful], indexes)):
        opposite[doubtful, k] = np.count_nonzero(column >= 0, axis=1)
    votes = _outnumber(opposite, same).astype(np.int64) - _outnumber(same, opposite)
    # When half the rows are on each strand, the first anchor with a view settles it.
    casting = votes[np.arange(len(votes)), (votes != 0).argmax(axis=1)]
    moved = elsewhere > here
    in_place = (here > 0) & ~moved
    stretch, start, stop = best_runs(moved - _IN_PLACE_WEIGHT * in_place)
    first, last = (
        words.column[np.arange(len(stop)), np.maximum(at, 0)] for at in (start, stop - 1)
    )
    turned = 2 * votes.sum(axis=1) + casting > 0
    return Matches(turned, in_place.sum(axis=1), moved.sum(axis=1), stretch, first, last)


def _outnumber(these: Ints, those: Ints) -> Bools:
    return (these >= _STRAND_WORDS) & (these > _STRAND_ODDS * those)
