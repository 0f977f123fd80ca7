"""The real PowerShell as an oracle for our parser."""

import json
import subprocess

from handrail.errors import ParseError
from handrail.syntax.powershell import parse, tree
from tests.support.programs import require

# It parses each input and runs none. A word that is not constant is given as null.
ORACLE = r"""
using namespace System.Management.Automation.Language
function Words($node) {
    if ($node -is [CommandParameterAst]) { '-' + $node.ParameterName; if ($node.Argument) { Words $node.Argument } }
    elseif ($node -is [ArrayLiteralAst]) { $node.Elements | ForEach-Object { Words $_ } }
    elseif ($node -is [StringConstantExpressionAst]) { $node.Value.TrimEnd() }
    elseif ($node -is [ConstantExpressionAst]) { $node.Extent.Text }
    else { $null }
}
foreach ($text in [Console]::In.ReadToEnd() | ConvertFrom-Json) {
    $errors = $null
    $script = [Parser]::ParseInput($text, [ref]$null, [ref]$errors)
    if ($errors | Where-Object ErrorId -ne TypeNotFound) { 'null'; continue }
    $found = $script.FindAll({ $args[0] -is [CommandAst] }, $true) |
        Where-Object { $_.Parent.Parent.Parent.Parent.Parent -isnot [AttributeAst] }
    $commands = foreach ($command in $found) {
        $targets = $command.Redirections | Where-Object Location | ForEach-Object { '>'; Words $_.Location }
        @{ words = @($command.CommandElements | ForEach-Object { Words $_ }) + @($targets) }
    }
    ConvertTo-Json @($commands) -Compress -Depth 4 -EscapeHandling EscapeNonAscii
}
"""


def real_commands(texts):
    """Return the words of each text's commands as PowerShell reads them, or None for a text that is invalid."""
    argv = [require("pwsh"), "-NoProfile", "-NonInteractive", "-Command", ORACLE]
    done = subprocess.run(argv, input=json.dumps(texts), capture_output=True, text=True, check=True)
    answers = map(json.loads, done.stdout.splitlines())
    return [answer and [command["words"] for command in answer] for answer in answers]


def our_commands(text):
    try:
        return list(_commands(parse(text)))
    except ParseError:
        return None


def _commands(node):
    if isinstance(node, tree.PipelineElement) and isinstance(node.action, tree.Invocation):
        words = [word for element in (node.action.name, *node.action.arguments) for word in _words(element)]
        yield words + [word for redirect in node.redirects for word in (">", *_words(redirect.target))]
    for child in tree.children(node):
        yield from _commands(child)


def _words(node):
    match node:
        case tree.CommandParameter(name, value):
            return ["-" + name, *(_words(value) if value else [])]
        case tree.Array(items):
            return [word for item in items for word in _words(item)]
        case tree.LiteralValue(value):
            return [str(value).rstrip()]
        case tree.Verbatim(text):
            return ["--%", text]
    return [None]
