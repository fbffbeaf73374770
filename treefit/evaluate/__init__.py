"""Scores, comparisons, support and clusters."""
