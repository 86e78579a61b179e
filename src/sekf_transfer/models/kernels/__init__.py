"""The compiled arithmetic. Kernels allocate nothing and check nothing: their callers do both."""
