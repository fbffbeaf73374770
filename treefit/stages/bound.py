"""A lower bound, and the check of its certificate."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from treefit.api import bounding
from treefit.api.problems import Constraints, norm_label
from treefit.bounds.certificate import Certificate
from treefit.formats.text import blaming
from treefit.model.dataset import Dataset
from treefit.model.settings import Settings
from treefit.runtime.threads import using_threads
from treefit.stages.files import open_input, protect, put_json


def bound(settings: Settings, output: Path | None = None, certificate: Path | None = None) -> None:
    protect([output, certificate], settings)
    dataset, shape = open_input(settings), settings.shape or "tree"
    constraints = Constraints.read(settings, dataset.names)
    with blaming(settings.input or ""), using_threads(settings.threads):
        bounding.check_size(dataset.taxa, bool(certificate))
        proved = bounding.lower_bound(
            *(dataset.matrix, shape, settings.norm, *constraints),
            certify=bool(certificate),
            **settings.changed("work"),
        )
    if certificate and proved.certificate:
        replace(proved.certificate, **_measure(dataset)).write(certificate)
    problem = {"shape": shape, "norm": norm_label(settings.norm)}
    problem |= {"weights": constraints.weights_label, "taxa": dataset.taxa, "unit": dataset.unit}
    put_json({"lower_bound": proved.value, **problem, **dataset.summary()}, output)


def verify(settings: Settings, certificate: Path) -> None:
    proof = Certificate.read(certificate)
    dataset = _as_certified(settings, proof)
    constraints = Constraints.read(settings, dataset.names)
    with blaming(certificate), using_threads(settings.threads):
        proven = bounding.verify(proof, dataset.matrix, *constraints)
    problem = {"shape": proof.shape, "norm": norm_label(proof.norm)}
    put_json({"verified": True, "lower_bound": proven, **problem, **dataset.summary()}, None)


def _measure(dataset: Dataset) -> dict[str, Any]:
    sites = dataset.sites
    return {"model": sites.model, "gamma_shape": sites.gamma_shape} if sites else {}


def _as_certified(settings: Settings, proof: Certificate) -> Dataset:
    """The input, under the model that the certificate was made with unless one is named."""
    dataset = open_input(settings)
    if settings.model or not dataset.sites:
        return dataset
    model, gamma_shape = proof.model, settings.gamma_shape or proof.gamma_shape
    if proof.version == 1:  # Its model was the default of the time.
        plainest = "jc69" if dataset.sites.selection.alignment.alphabet == "dna" else "poisson"
        model = "snps" if dataset.sites.model == "snps" else plainest
    measure: dict[str, Any] = {"model": model, "gamma_shape": gamma_shape}
    if model is None or measure == _measure(dataset):
        return dataset
    return open_input(replace(settings, **measure))
