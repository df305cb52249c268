"""Replacement of the characters that no font or file format accepts."""

import re
import unicodedata
from copy import replace
from typing import Any

from pcadesk.export.figures.spec_tree import map_nodes
from pcadesk.plots.drawing.spec import Labels

_SPACES = re.compile(r"\r(?!\n)|[\t\v\f\x85\u2028\u2029]")
_UNPRINTABLE = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_ASCII_SIGNS = str.maketrans("×·−", "x;-")


def sanitize_text(text: str) -> str:
    """Replace tabs and their like with spaces, and control characters, surrogates and non-characters with U+FFFD."""
    if text.isprintable():
        return text
    return _UNPRINTABLE.sub("\N{REPLACEMENT CHARACTER}", _SPACES.sub(" ", text).replace("\r", ""))


def sanitize_spec[T](spec: T) -> T:
    """Return `spec`, such as a PlotSpec or a Page, with each of its texts sanitized."""

    def sanitize_node(node: Any) -> Any:
        if isinstance(node, Labels):
            return replace(node, get_texts=lambda indices: list(map(sanitize_text, node.get_texts(indices))))
        return sanitize_text(node) if isinstance(node, str) else node

    return map_nodes(spec, sanitize_node)


def to_ascii_line(text: str) -> str:
    """Return `text` as one line of ASCII, which the metadata of TIFF and EPS require."""
    ascii_text = unicodedata.normalize("NFKD", text.translate(_ASCII_SIGNS)).encode("ascii", "ignore").decode()
    return " ".join(ascii_text.split())
