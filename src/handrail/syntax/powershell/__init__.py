"""PowerShell text to a tree, in linear time. Its size and nesting are limited in `scanner`."""

from handrail.syntax.powershell.statements import StatementParser
from handrail.syntax.powershell.tree import ScriptBlock


def parse(text: str) -> ScriptBlock:
    """Raise ParseError if the text is not PowerShell, and LimitError if it is too long or too deep."""
    return StatementParser(text).script()
