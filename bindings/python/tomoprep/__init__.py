"""Prepares X-ray tomosynthesis projections for reconstruction.

`process` takes an array or a file to an array, `run` takes a file to a file, and a `Pipeline`
streams frames or processes many stacks with one calibration. `info` and `calibrate` do what the
executable's commands do.
"""

from tomoprep._commands import calibrate, info
from tomoprep._errors import DataError, DataWarning, DeviceError, Error, FatalError, UsageError
from tomoprep._native import version as __version__
from tomoprep._options import Options
from tomoprep._pipeline import Pipeline, Result
from tomoprep._scan import Scan
from tomoprep._stage import Stage, View
from tomoprep._whole import process, run

__all__ = [
    "DataError",
    "DataWarning",
    "DeviceError",
    "Error",
    "FatalError",
    "Options",
    "Pipeline",
    "Result",
    "Scan",
    "Stage",
    "UsageError",
    "View",
    "__version__",
    "calibrate",
    "info",
    "process",
    "run",
]
