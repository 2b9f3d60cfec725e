"""Eigenvalues and eigenvectors."""

from starfold.linalg._eigsh import NoConvergence, eigsh

__all__ = ["NoConvergence", "eigsh"]
