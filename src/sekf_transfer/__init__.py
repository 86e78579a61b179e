"""Adapt a neural model of a dynamical system to a new unit from very little data."""
