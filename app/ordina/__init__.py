"""Ordina: dissimilarities, ordination, clustering and permutation tests.

>>> import ordina
>>> ordina.compute_distances([[0, 0], [3, 4]]).matrix
array([[0., 5.],
       [5., 0.]])

There is one function per analysis, such as `fit_nmds`, `fit_clusters` and `run_permanova`. Public names are imported
on first use, so importing the package is cheap. `__init__.pyi` declares them for editors.
"""

from importlib import import_module

__version__ = "0.2.0"

_MODULE_BY_NAME = {
    "Client": "library.client",
    "InputError": "core.errors",
    "LimitError": "core.errors",
    "Limits": "schemas.limits",
    "Model": "library.models",
    "RemoteModel": "library.client",
    "Result": "library.results",
    "ResultWarning": "library.errors",
    "ServiceError": "library.errors",
    "load_model": "library.models",
}


def __getattr__(name: str) -> object:
    if name == "__all__":
        return __dir__()
    if name in _MODULE_BY_NAME:
        value = getattr(import_module(f"ordina.{_MODULE_BY_NAME[name]}"), name)
    elif name.startswith("_") or (value := import_module("ordina.library.functions").find_public_name(name)) is None:
        raise AttributeError(f"module 'ordina' has no attribute {name!r}")
    globals()[name] = value
    return value


def __dir__() -> list[str]:
    return [*_MODULE_BY_NAME, *import_module("ordina.library.functions").GENERATED_NAMES]
