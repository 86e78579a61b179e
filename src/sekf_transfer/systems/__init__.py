"""Simulators and their excitation, one system to a module."""
