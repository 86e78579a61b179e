"""Comparisons beyond the paper, on the study's own training and test sets."""
