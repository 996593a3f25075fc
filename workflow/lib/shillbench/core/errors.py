"""The error that users can fix."""

from collections.abc import Iterable


class InputError(Exception):
    """A fault in a config, a file or a plug-in. It is shown without a traceback.

    The message names the file or key, the cause and the fix.
    """


def unknown(where: str, name: object, choices: Iterable[object]) -> InputError:
    """The error for a name that is not among the valid ones."""
    return InputError(
        f"{where}: {name!r} is not known. Choose from: {', '.join(map(str, choices))}."
    )
