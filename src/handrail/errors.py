"""The errors that Handrail expects. Anything else that is raised is a bug."""


class HandrailError(Exception):
    """Something a person can mend. The message names the cause."""


class ConfigError(HandrailError):
    """A setting is invalid."""


class StateError(HandrailError):
    """The state folder cannot be used."""


class ParseError(HandrailError):
    """Text is not valid in the language it was given as."""


class LimitError(HandrailError):
    """Input is past a stated limit. The message says which."""
