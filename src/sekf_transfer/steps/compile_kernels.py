"""Fill the kernel cache, so that no trial compiles and no timing includes compilation."""

from sekf_transfer.training.warmup import compile_kernels

if __name__ == "__main__":
    compile_kernels()
