"""All that touches LLVM and Numba's internals."""
