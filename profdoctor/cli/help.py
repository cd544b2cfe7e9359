"""`--help`, in the user's language."""

import copy
import inspect
from collections.abc import Iterable, Iterator

import click

from ..language import tr

AS_IT_IS = "\b\n"  # click does not wrap a paragraph that starts so
WIDEST_NAMES = 30
MARGINS = 4  # before and after the names of an option


class Command(click.Command):
    """Its `epilog` has an example on each line."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """--lang goes first, wherever it stands. click would show the help before it."""
        values, _, _ = self.make_parser(ctx).parse_args(list(args))
        for option in (each for each in self.params if each.name == "lang"):
            option.handle_parse_result(ctx, values, [])
        return super().parse_args(ctx, args)

    def format_help_text(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for paragraph in paragraphs_of(self):
            formatter.write_paragraph()
            with formatter.indentation():
                room = formatter.width - formatter.current_indent
                formatter.write_text(_wrapped(tr(paragraph), room))

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        rows = list(_rows_of(self.get_params(ctx), ctx))
        widest = max(len(names) for names, _ in rows)
        with formatter.section(tr("Options")):
            room = formatter.width - min(widest, WIDEST_NAMES) - MARGINS
            rows = [(names, _wrapped(text, room)) for names, text in rows]
            formatter.write_dl(rows, WIDEST_NAMES)

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section(tr("Examples")):
            formatter.write_text(f"{AS_IT_IS}{self.epilog}")


def paragraphs_of(command: click.Command) -> list[str]:
    paragraphs = inspect.cleandoc(command.help or "").split("\n\n")
    return [" ".join(each.split()) for each in paragraphs if each]


def _rows_of(
    parameters: Iterable[click.Parameter], ctx: click.Context
) -> Iterator[tuple[str, str]]:
    for option in (copy.copy(each) for each in parameters if isinstance(each, click.Option)):
        option.help = tr(option.help or "")
        if row := option.get_help_record(ctx):
            yield row


def _wrapped(text: str, width: int) -> str:
    """click breaks lines only at spaces, and takes each character for one cell."""
    from ..render.wrapping import wrap

    return text if text.isascii() else AS_IT_IS + "\n".join(wrap(" ".join(text.split()), width))
