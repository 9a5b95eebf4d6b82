"""Importing this does what takes a command its first seconds. A forked copy of the process then starts at once."""

import gc
from importlib import import_module

from numba.core.registry import cpu_target

from twinvoice.params import load_params

for name in (
    *("twinvoice.cli.study", "sklearn.svm", "scipy.signal", "numba.np.linalg"),
    *("matplotlib.figure", "matplotlib.backends.backend_pdf", "pandas", "av"),
    *("twinvoice.models.twin_svm", "twinvoice.models.gmm", "twinvoice.models.rvm", "twinvoice.models.linear_svm"),
):
    import_module(name)
cpu_target.target_context.refresh()  # as numba does before it loads its first kernel
load_params()
gc.freeze()  # or a search for garbage would make each copy duplicate all this memory
