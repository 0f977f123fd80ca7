"""The errors that Handrail expects. Anything else that is raised is a bug."""


class HandrailError(Exception):
    """Something a person can fix. The message names the cause."""


class ConfigError(HandrailError):
    """A setting is invalid."""


class StateError(HandrailError):
    """The state folder cannot be used."""


class ParseError(HandrailError):
    """Text is not valid in the language it was given as."""


class LimitError(HandrailError):
    """Input is past a stated limit. The message says which."""


class _CodedError(HandrailError):
    """Its message starts with a code that scripts match on."""

    code = ""

    def __init__(self, message: str) -> None:
        super().__init__(f"{self.code}: {message}")


class NotFoundError(_CodedError):
    code = "not-found"


class InvalidIdError(_CodedError):
    code = "invalid-id"


class ExpiredError(_CodedError):
    code = "expired"
