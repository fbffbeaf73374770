"""The level LP and its rounding: Ailon and Charikar, "Fitting tree metrics", section 3."""

from treefit.methods.lp.fitting import fit

__all__ = ["fit"]
