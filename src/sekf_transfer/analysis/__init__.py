"""From a study's trials to its statistics, claims, figures and report."""
