"""Lower bounds and their certificates."""

from treefit.api.problems import Weights, make_problem
from treefit.bounds import bounding, checker
from treefit.bounds.bounding import Bound
from treefit.bounds.certificate import Certificate
from treefit.bounds.sizes import MOST_TAXA_ON_REQUEST
from treefit.methods.registry import METHODS
from treefit.model.limits import Limits
from treefit.model.matrix import DistanceMatrix
from treefit.model.names import listing
from treefit.model.settings import Effort, Settings, Shape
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
    matrix: DistanceMatrix,
    shape: Shape = "tree",
    norm: float = 1,
    weights: Weights = None,
    limits: Limits | None = None,
    *,
    certify: bool = False,
    effort: Effort = "normal",
    seed: int = 0,
    threads: int | None = None,
) -> Bound:
    """A number that the error of no tree of this shape, within the limits, can get below."""
    check_size(matrix.taxa, certify)
    with using_threads(threads):
        problem = make_problem(matrix, shape, norm, weights, limits)
        refuse_conflicts(problem)
        return bounding.lower_bound(problem, Settings(seed=seed, effort=effort), certify)


def verify(
    certificate: Certificate,
    matrix: DistanceMatrix,
    weights: Weights = None,
    limits: Limits | None = None,
) -> float:
    """The certificate's bound, once it is proven for this input. Raises InputError otherwise."""
    if strays := sorted(set(certificate.names) ^ set(matrix.names)):
        raise InputError(f"the certificate and the input differ in the taxa {listing(strays)}")
    check_size(matrix.taxa, certify=True)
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
