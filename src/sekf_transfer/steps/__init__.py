"""One small script for each rule of the workflow, run as `python -m sekf_transfer.steps.NAME`."""
