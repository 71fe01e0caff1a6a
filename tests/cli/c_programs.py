"""Test programs in C that link against the library."""

import subprocess

import pytest
from support import AS_OWN_HOST, BACKEND, BUILD, MPIRUN, PATIENCE, ROOT, environment, need


def run_c_program(name, *arguments, ranks):
    """Compiles tests/cli/NAME.c, runs it with the backend's name first, and returns its output."""
    need("mpicc")
    if b"san.so" in (BUILD / "libseine.so").read_bytes():
        pytest.skip("a sanitized library needs a sanitized program")
    flags = [f"-I{ROOT}/src/include", f"-L{BUILD}", f"-Wl,-rpath,{BUILD}", "-lseine", "-lm"]
    subprocess.run(["mpicc", ROOT / f"tests/cli/{name}.c", "-o", name, *flags], check=True)
    wrapper = AS_OWN_HOST if BACKEND == "cuda" else []
    done = subprocess.run(
        [*MPIRUN, "-n", str(ranks), *wrapper, f"./{name}", BACKEND, *arguments],
        env=environment(mpi=True),
        capture_output=True,
        text=True,
        timeout=PATIENCE,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout
