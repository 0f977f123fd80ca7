"""PowerShell text to a tree, in linear time. Nesting is limited by `scanner.MAX_DEPTH`."""

from handrail.syntax.powershell.statements import StatementParser
from handrail.syntax.powershell.tree import Block


def parse(text: str) -> Block:
    """Raise ParseError if the text is not PowerShell, and LimitError if it is nested too deeply."""
    return StatementParser(text).script()
