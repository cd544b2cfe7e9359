"""What makes an answer Chinese, and well wrapped."""

import re

from rich.cells import cell_len

IN_CHINESE = {"LANG": "zh_CN.UTF-8"}
HAN = re.compile("[\u4e00-\u9fff]")
ENGLISH_GRAMMAR = re.compile(r"(?i)(?<![\w./=-])(the|is|are|was|not|and|of|to|with|for) ")


def is_a_command(line):
    return re.match(r" {4}\S", line) and not HAN.search(line)


def english_lines_in(answer):
    """Commands and quoted evidence are not ours to translate."""
    ours = re.sub(r"(?m)^  \| .*(\n {6}\S.*)*", "", answer).splitlines()
    return [line for line in ours if ENGLISH_GRAMMAR.search(line) and not is_a_command(line)]


def badly_wrapped_lines_in(answer, width=80):
    """A line may be too long only for a command or a path, which must be copied whole."""

    def is_too_long(line):
        words = line.strip(" |，。：；").split()
        return (
            cell_len(line) > width and HAN.search(line) and words[1:] and "profdoctor " not in line
        )

    lines = answer.splitlines()
    return [
        line
        for line in lines
        if is_too_long(line) or re.search(r"^\s*[，。：；、）”]|[（“]$", line)
    ]
