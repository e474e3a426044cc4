"""What tomoprep raises, and how it warns."""

import logging
import sys
import warnings
from collections.abc import Iterable


class Error(Exception):
    """The base of tomoprep's errors. Unless it is a FatalError, the call has changed nothing."""


class UsageError(Error, ValueError):
    """An argument, the configuration or the order of the calls is wrong."""


class DataError(Error):
    """A file cannot be read or written, or sizes or counts disagree."""


class DeviceError(Error):
    """There is no usable GPU, or too little memory."""


class FatalError(DeviceError):
    """The pipeline is lost. Take its remaining results, and close it."""


class DataWarning(UserWarning):
    """Processing continues, but the data or the calibration should be checked."""


def tell(messages: Iterable[tuple[bool, str]]) -> None:
    """Issues warnings at the line that called the package, and logs the other messages."""
    for is_warning, text in messages:
        if not is_warning:
            logging.getLogger("tomoprep").info("%s", text)
            continue
        depth = 0
        while sys._getframe(depth).f_globals.get("__package__") == __package__:
            depth += 1
        warnings.warn(text, DataWarning, stacklevel=depth + 1)
