"""A command that rejects a repeated option, where Typer would keep only the last value."""

from collections import Counter
from typing import Any

from typer.core import TyperCommand, TyperOption

from mazebench.core.errors import InputError


class StrictCommand(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _, _, occurrences = self.make_parser(ctx).parse_args(list(args))
        for option, count in Counter(occurrences).items():
            takes_one_value = isinstance(option, TyperOption) and not (
                option.multiple or option.is_flag
            )
            if takes_one_value and count > 1:
                raise InputError(f"{option.opts[0]} takes one value, but is given {count} times")
        return super().parse_args(ctx, args)
