"""General-purpose compressors, measured as in section 5.4 of the thesis.

Each takes the strings end to end, with one extra letter as the separator between them. It returns a
size, in the method's own units, and a code length in bits. The code includes the alphabet, and is
enough to decode the text.
"""

import gzip
import lzma
import math

import numpy as np

from melogram.arrays import Ints
from melogram.coding import adaptive_bits, gamma_bits
from melogram.slg import code, suffixes
from melogram.slg.text import Text

_WEIGHT = 0.5


def flat(text: Text) -> Ints:
    """Return the text's letters with all separators made equal, and the last one dropped."""
    return np.minimum(text.letters[:-1], len(text.alphabet))


def lzw_codes(text: Text) -> list[int]:
    """Return the LZW codes of a text.

    The dictionary starts with the alphabet and the separator, and grows without limit.
    """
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
    """Return the size and the code length in bits under LZW.

    The size is the number of distinct letters, plus 1, plus the number of codes. Each code costs
    log2 of the size of the dictionary when it is sent.
    """
    count, letters = len(lzw_codes(text)), len(text.alphabet) + 1
    choices = (math.lgamma(letters + count) - math.lgamma(letters)) / math.log(2)
    size = len(np.unique(flat(text))) + 1 + count
    return size, code.alphabet_bits(text.alphabet) + gamma_bits(count + 1) + choices


def bwt_runs(text: Text) -> tuple[Ints, Ints]:
    """Return the letter and the length of each run in the Burrows-Wheeler transform of a text.

    Letters are numbered from 1, and 0 is the end marker.
    """
    letters = np.append(flat(text) + 1, 0)
    last = letters[suffixes.sort_suffixes(letters)[0] - 1]
    starts = np.flatnonzero(np.append(True, np.diff(last) != 0))
    return last[starts], np.diff(starts, append=len(last))


def bwt(text: Text) -> tuple[int, float]:
    """Return the size and the code length in bits under the run-length encoded transform.

    The size is 2 for each run. The runs' letters, and the numbers of binary digits in their
    lengths, are sent in adaptive codes, and the remaining digits cost one bit each.
    """
    letters, lengths = bwt_runs(text)
    digits = np.frexp(lengths)[1] - 1
    bits = code.alphabet_bits(text.alphabet) + gamma_bits(len(letters)) + int(digits.sum())
    for values, choices in ((letters, len(text.alphabet) + 2), (digits, 32)):
        bits += adaptive_bits(np.bincount(values, minlength=choices).tolist(), _WEIGHT)
    return 2 * len(letters), bits


def _measure(text: Text, stream: bytes) -> tuple[int, float]:
    return len(stream), code.alphabet_bits(text.alphabet) + 8 * len(stream)


def _bytes(text: Text) -> bytes:
    """Return the letters as little-endian unsigned integers of the smallest type that fits."""
    letters = len(text.alphabet) + (text.strings > 1)
    return flat(text).astype(np.min_scalar_type(max(letters - 1, 0)).newbyteorder("<")).tobytes()


def gzip_size(text: Text) -> tuple[int, float]:
    """Return the size in bytes of the gzip file, and its length in bits with the alphabet."""
    return _measure(text, gzip.compress(_bytes(text), 9, mtime=0))


def xz_size(text: Text) -> tuple[int, float]:
    """Return the size in bytes of the xz file, and its length in bits with the alphabet."""
    return _measure(text, lzma.compress(_bytes(text)))
