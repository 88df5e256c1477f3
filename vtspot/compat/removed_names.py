"""Names that Python and NumPy have removed, and that the full stack's last releases still use."""

import pkgutil
from importlib.util import find_spec

import numpy as np


def restore_removed_names() -> None:
    """Define them, if the full stack is installed."""
    if not find_spec("mmocr"):
        return
    # imgaug, which MMOCR imports, lists the scalar types on import.
    type_codes = {"float": "efdg", "int": "bhilq", "uint": "BHILQ"}
    vars(np)["sctypes"] = {
        kind: [np.dtype(code).type for code in codes] for kind, codes in type_codes.items()
    }
    # FCENet's post-processor converts quadrilaterals with it.
    vars(np)["int0"] = np.intp
    # mmengine and mmcv use it to find mmcv's compiled operators.
    vars(pkgutil)["find_loader"] = find_spec
