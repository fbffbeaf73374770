"""Likelihoods of trees: substitution models, their choice, a short search and a branch test."""
