"""Between an estimator and what is saved of it. Only this part of storage needs scikit-learn."""

from dataclasses import asdict
from typing import Any

from sklearn.base import clone

from factormap.arguments import plain
from factormap.cluster.clustering import Clustering
from factormap.errors import DataError
from factormap.estimators import CA, FAMD, HCPC, MCA, MFA, PCA, Analysis, estimator_of
from factormap.storage.schema import Saved

KINDS = {kind.method: kind for kind in (PCA, CA, MCA, FAMD, MFA)}


def saved_of(face: Any) -> Saved:
    if not isinstance(face, Analysis | HCPC):
        raise DataError(f"`save` takes a factormap model; got {type(face).__name__}.")
    arguments = face.get_params(deep=False)
    if isinstance(face, Analysis):
        output = vars(face).get("_sklearn_output_config", {}).get("transform")
        return Saved(face.as_model(), plain(arguments), output)
    given, refits = arguments.pop("model"), None
    # A clone keeps only the fitted model that `fit` would use as it is.
    if isinstance(given, Analysis) and not clone(face).model.__sklearn_is_fitted__():
        refits = given.method, plain(given.get_params(deep=False))
    return Saved(face.as_clustering(), plain(arguments), refits=refits)


def face_of(saved: Saved) -> Any:
    result = saved.result
    if not isinstance(result, Clustering):
        return estimator_of(result).set_params(**saved.arguments).set_output(transform=saved.output)
    model = estimator_of(result.model)
    if saved.refits:
        model = KINDS[saved.refits[0]](**saved.refits[1])
    return HCPC(model, **{**asdict(result.choices), **saved.arguments}).holding(result)
