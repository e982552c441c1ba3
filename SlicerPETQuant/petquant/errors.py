"""The errors that users see."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Input that cannot give a trustworthy result. The message names the cause and is shown as it is."""


class NeedsInput(InputError):
    """Nothing is wrong, but the user has yet to supply something."""


@contextmanager
def naming(source: object) -> Iterator[None]:
    """Put the file's name in front of any input error raised inside."""
    try:
        yield
    except InputError as error:
        if str(source) in str(error):
            raise
        raise type(error)(f"{source}: {error}") from None
