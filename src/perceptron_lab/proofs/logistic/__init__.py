"""Separation in logistic regression: whether the maximum-likelihood estimate exists."""
