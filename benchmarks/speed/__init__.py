"""Time the kernels and the filter beside their peers: one run, one thread, the same shapes."""

import os

# The numerical libraries read these as they load, so they are set before any is imported.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
os.environ.update(JAX_PLATFORMS="cpu", JAX_CPU_ENABLE_ASYNC_DISPATCH="false", NPROC="1")
os.environ["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false"
