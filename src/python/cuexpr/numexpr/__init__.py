"""numexpr's interface, over cuexpr: `import cuexpr.numexpr as ne`."""

from ._calls import NumExpr, evaluate, re_evaluate, validate
from ._threads import (
    MAX_THREADS,
    detect_number_of_cores,
    detect_number_of_threads,
    get_num_threads,
    get_vml_version,
    set_num_threads,
    set_vml_accuracy_mode,
    set_vml_num_threads,
)

ncores = detect_number_of_cores()
nthreads = get_num_threads()
use_vml = False

__all__ = [
    "MAX_THREADS",
    "NumExpr",
    "detect_number_of_cores",
    "detect_number_of_threads",
    "evaluate",
    "get_num_threads",
    "get_vml_version",
    "ncores",
    "nthreads",
    "re_evaluate",
    "set_num_threads",
    "set_vml_accuracy_mode",
    "set_vml_num_threads",
    "use_vml",
    "validate",
]
