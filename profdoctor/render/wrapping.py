"""Break text into lines by its width on a terminal, where a Chinese character takes two cells."""

import re

# Chinese, Japanese and Korean need no spaces: any of their characters can end a line.
WIDE = "\u2e80-\u9fff\uac00-\ud7a3\uf900-\ufaff\uff00-\uff60"
STOPS = "\u3001\u3002\uff01\uff0c\uff1a\uff1b\uff1f"  # their punctuation, which starts no line
PATH = rf"[^\s{STOPS}/\\]{{0,40}}[/\\][^\s{STOPS}]*"
OPENING, CLOSING = "\uff08\u201c", "\uff09\u201d"  # their brackets and quotation marks
UNBROKEN = rf" ?[{OPENING}]*(?:{PATH}|[{WIDE}]|[^\s{WIDE}]+)[{STOPS}{CLOSING}]*"


def cells(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    # A Chinese console gives two cells to a quotation mark, and others give one.
    return cell_len(text) + text.count("\u201c") + text.count("\u201d")


def padded(text: str, width: int) -> str:
    return text + " " * (width - cells(text))


def wrap(text: str, width: int) -> list[str]:
    """A word or a path is never broken, so that it can be copied. `text` has single spaces."""
    text = re.sub(f"(?<=[{STOPS}]) ", "", text)  # where two sentences were joined
    pieces = re.findall(r" ?\S+" if text.isascii() else UNBROKEN, text)
    lines = [""]
    for piece in pieces:
        if lines[-1] and cells(lines[-1] + piece) > width:
            lines.append(piece.lstrip())
        else:
            lines[-1] += piece
    return lines
