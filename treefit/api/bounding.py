"""Lower bounds and their certificates."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from treefit.api.data import as_dataset
from treefit.api.problems import Weights, make_problem
from treefit.bounds import bounding, checker
from treefit.bounds.bounding import Bound
from treefit.bounds.certificate import Certificate
from treefit.bounds.sizes import MOST_TAXA_ON_REQUEST
from treefit.methods.registry import METHODS
from treefit.model.dataset import Dataset
from treefit.model.limits import Limits
from treefit.model.matrix import DistanceMatrix
from treefit.model.names import listing
from treefit.model.settings import Settings, Shape
from treefit.polish.limits import refuse_conflicts
from treefit.runtime.errors import InputError, UnsuitedError
from treefit.runtime.memory import require_memory
from treefit.runtime.threads import using_threads

MOST_TAXA = METHODS["best"].max_taxa


def check_size(taxa: int, certify: bool = False) -> None:
    """Refuse a bound that is too large, before its matrix is made."""
    work, most = ("a certificate", MOST_TAXA_ON_REQUEST) if certify else ("a bound", MOST_TAXA)
    if taxa > most:
        raise UnsuitedError(f"{work} takes at most {most:,} taxa, and the input has {taxa:,}")
    require_memory(32 * taxa**2, f"{work} for {taxa:,} taxa", "use a larger machine")


def lower_bound(
    matrix: Any,
    shape: Shape = "tree",
    norm: float = 1,
    weights: Weights = None,
    limits: Limits | None = None,
    *,
    certify: bool = False,
    **choices: Any,
) -> Bound:
    """A number that the error of no tree of this shape, within the limits, can get below.

    The input is a matrix, an alignment or a file. The other keywords are the flags of
    `treefit bound`, such as `model`, `effort`, `seed` and `threads`.
    """
    settings = Settings(**choices)
    with using_threads(settings.threads):
        dataset = as_dataset(matrix, settings)
        check_size(dataset.taxa, certify)
        problem = make_problem(dataset.matrix, shape, norm, weights, limits)
        refuse_conflicts(problem)
        bound = bounding.lower_bound(problem, settings, certify)
    if bound.certificate is None:
        return bound
    return replace(bound, certificate=replace(bound.certificate, **_measure(dataset)))


def verify(
    certificate: Certificate | str | Path,
    matrix: Any,
    weights: Weights = None,
    limits: Limits | None = None,
    **choices: Any,
) -> float:
    """The certificate's bound, once it is proven for this input. Raises InputError otherwise.

    Either may be a file. Sequences are read under the certificate's model, unless `model` names
    one. The other keywords are the settings for reading an input.
    """
    if not isinstance(certificate, Certificate):
        certificate = Certificate.read(certificate)
    settings = Settings(**choices)
    with using_threads(settings.threads):
        dataset = as_certified(matrix, settings, certificate)
        check_size(dataset.taxa, certify=True)
        return _checked(certificate, dataset.matrix, weights, limits)


def as_certified(data: Any, settings: Settings, certificate: Certificate) -> Dataset:
    """The input, under the model that the certificate was made with unless one is named."""
    first_version = certificate.version == 1
    if first_version:  # It comes from a release that left out no taxon.
        settings = replace(settings, trust_alignment=True, min_called=0)
    dataset = as_dataset(data, settings)
    if settings.model or not dataset.sites:
        return dataset
    model = dataset.sites.plainest_model if first_version else certificate.model
    gamma_shape = settings.gamma_shape or certificate.gamma_shape
    measure: dict[str, Any] = {"model": model, "gamma_shape": gamma_shape}
    if model is None or measure == _measure(dataset):
        return dataset
    return as_dataset(data, replace(settings, **measure))


def _measure(dataset: Dataset) -> dict[str, Any]:
    sites = dataset.sites
    return {"model": sites.model, "gamma_shape": sites.gamma_shape} if sites else {}


def _checked(
    certificate: Certificate, matrix: DistanceMatrix, weights: Weights, limits: Limits | None
) -> float:
    if strays := sorted(set(certificate.names) ^ set(matrix.names)):
        raise InputError(f"the certificate and the input differ in the taxa {listing(strays)}")
    problem = make_problem(matrix, certificate.shape, certificate.norm, weights, limits)
    if certificate.names != problem.names:
        raise InputError("the certificate's names are not in order, so it has been changed")
    proven = checker.proven_bound(certificate, problem)
    if not proven >= certificate.lower_bound:
        raise InputError(
            f"the certificate claims {certificate.lower_bound:.9g} but proves only {proven:.9g}: "
            "it was changed, or made with another input, model, weights or limits"
        )
    return certificate.lower_bound
