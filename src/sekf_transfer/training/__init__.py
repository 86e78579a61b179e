"""Fitting: the training loop, the search, automatic adaptation and tracking."""
