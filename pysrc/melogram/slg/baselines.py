"""General-purpose compressors, as the thesis measures them (section 5.4), and Sequitur.

Each takes the strings end to end, with one more letter between each two. Its bits include the
alphabet, and suffice to decode.
"""

import gzip
import lzma
import math

import numpy as np

from melogram.arrays import Ints
from melogram.coding import adaptive_bits, gamma_bits
from melogram.slg import code, suffixes
from melogram.slg.sequitur import sequitur as sequitur
from melogram.slg.text import Text

_WEIGHT = 0.5


def flat(text: Text) -> Ints:
    """The letters, with every separator the same, and none at the end."""
    return np.minimum(text.letters[:-1], len(text.alphabet))


def lzw_codes(text: Text) -> list[int]:
    """The dictionary starts with the alphabet and the separator, and has no bound."""
    known: dict[tuple[int, int], int] = {}
    letters, codes = flat(text).tolist(), list[int]()
    word = letters[0] if letters else 0
    for letter in letters[1:]:
        if (word, letter) in known:
            word = known[word, letter]
        else:
            known[word, letter] = len(text.alphabet) + 1 + len(codes)
            codes.append(word)
            word = letter
    return codes + [word] * bool(letters)


def lzw(text: Text) -> tuple[int, float]:
    """Size: the alphabet, a separator and the codes. Bits: each code, out of the words so far."""
    count, letters = len(lzw_codes(text)), len(text.alphabet) + 1
    choices = (math.lgamma(letters + count) - math.lgamma(letters)) / math.log(2)
    size = len(np.unique(flat(text))) + 1 + count
    return size, code.alphabet_bits(text.alphabet) + gamma_bits(count + 1) + choices


def bwt_runs(text: Text) -> tuple[Ints, Ints]:
    """The letter and the length of each run of the transform. 0 marks the end; letters are 1 up."""
    letters = np.append(flat(text) + 1, 0)
    last = letters[suffixes.sort_suffixes(letters)[0] - 1]
    starts = np.flatnonzero(np.append(True, np.diff(last) != 0))
    return last[starts], np.diff(starts, append=len(last))


def bwt(text: Text) -> tuple[int, float]:
    """Size: a letter and a length for each run. Bits: adaptive codes for both."""
    letters, lengths = bwt_runs(text)
    digits = np.frexp(lengths)[1] - 1
    bits = code.alphabet_bits(text.alphabet) + gamma_bits(len(letters)) + int(digits.sum())
    for values, choices in ((letters, len(text.alphabet) + 2), (digits, 32)):
        bits += adaptive_bits(np.bincount(values, minlength=choices).tolist(), _WEIGHT)
    return 2 * len(letters), bits


def _packed(text: Text, stream: bytes) -> tuple[int, float]:
    return len(stream), code.alphabet_bits(text.alphabet) + 8 * len(stream)


def _bytes(text: Text) -> bytes:
    """A byte for each letter, or as few more as the alphabet needs."""
    letters = len(text.alphabet) + (text.strings > 1)
    return flat(text).astype(np.min_scalar_type(max(letters - 1, 0)).newbyteorder("<")).tobytes()


def gzip_size(text: Text) -> tuple[int, float]:
    """Size: the bytes of the file."""
    return _packed(text, gzip.compress(_bytes(text), 9, mtime=0))


def xz_size(text: Text) -> tuple[int, float]:
    """Size: the bytes of the file."""
    return _packed(text, lzma.compress(_bytes(text)))
