"""Test programs in C that link against the library."""

import pytest
from support import AS_OWN_HOST, BACKEND, BUILD, MPIRUN, ROOT, environment, is_sanitized, need, run


def run_c_program(name, *arguments, ranks):
    """Compiles tests/cli/NAME.c, runs it with the backend's name first, and returns its output."""
    need("mpicc")
    if is_sanitized():
        pytest.skip("a sanitized library needs a sanitized program")
    flags = [f"-I{ROOT}/src/include", f"-L{BUILD}", f"-Wl,-rpath,{BUILD}", "-lseine", "-lm"]
    run("mpicc", ROOT / f"tests/cli/{name}.c", "-o", name, *flags)
    launcher = [*MPIRUN, "-n", ranks, *(AS_OWN_HOST if BACKEND == "cuda" else [])]
    return run(*launcher, f"./{name}", BACKEND, *arguments, env=environment(mpi=True)).stdout
