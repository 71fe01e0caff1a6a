"""The installed tree and the packages, used from outside the checkout."""

import re
from pathlib import Path

import pytest
from support import BUILD, MPIRUN, ROOT, VERSION, environment, need, read, run, seine, shell, write


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Installed and then moved, as an unpacked tarball is."""
    home = tmp_path_factory.mktemp("install")
    shell(f"cmake --install {BUILD} --prefix {home}/first; mv {home}/first {home}/moved")
    return home / "moved"


def library_folder(prefix):
    return next(prefix.rglob("libseine.so")).parent


def under_mpirun(*words):
    return run(*MPIRUN, "-n", 2, *words, env=environment(mpi=True)).stdout


def check_examples(folder):
    assert shell(f"{folder}/contains").decode().splitlines()[1] == "...^^^^^^...........^"
    lines = under_mpirun(f"{folder}/nearest", "genomes").splitlines()
    assert len(lines) == 9
    assert lines[4].startswith(
        "replica 0: genomes/beta_2.fa.gz is nearest to genomes/beta_1.fa.gz, at 9"
    )


def test_examples_link_through_pkg_config(prefix, example):
    flags = f"-Wall -Wextra -Werror $(pkg-config --cflags --libs seine) -Wl,-rpath,{library_folder(prefix)}"
    write(
        "from_cpp.cc",
        "#include <seine.h>\n#include <cstdio>\nint main() { std::puts(seine_version()); }\n",
    )
    said = shell(f"""export PKG_CONFIG_PATH={library_folder(prefix)}/pkgconfig
        cc {prefix}/share/seine/examples/contains.c -o contains -std=c11 -pedantic {flags}
        mpicc {prefix}/share/seine/examples/nearest.c -o nearest {flags}
        c++ from_cpp.cc -o from_cpp {flags}
        ./from_cpp; pkg-config --modversion seine""")
    assert said.decode().split() == [VERSION] * 2
    check_examples(".")


def test_a_program_of_mpich_uses_the_same_library(prefix, example):
    need("mpicc.mpich", "mpiexec.mpich")
    lib = library_folder(prefix)
    said = shell(f"""mpicc.mpich -Wall -Werror {prefix}/share/seine/examples/nearest.c -o nearest \
            -I{prefix}/include -L{lib} -lseine -Wl,-rpath,{lib}
        mpiexec.mpich -n 2 ./nearest genomes""")
    assert [line[:10] for line in said.splitlines()] == [b"replica 0:"] * 9


def test_the_moved_program_finds_its_other_programs_and_modules(prefix):
    Path("linked").symlink_to(prefix / "bin/seine")
    for command, option in (("bench", b"--scale"), ("plot", b"--top")):
        assert option in shell(f"./linked {command} --help")
        assert option in shell(f"./linked help {command}")
    assert len(under_mpirun("./linked", "topo", "--backend", "cpu").splitlines()) == 3


def test_examples_link_through_find_package(prefix, example):
    shell(
        f"cmake -S {prefix}/share/seine/examples -B b -DCMAKE_PREFIX_PATH={prefix}; cmake --build b"
    )
    check_examples("b")


def test_the_library_exports_its_api_and_never_prints_or_exits(prefix):
    library = library_folder(prefix) / "libseine.so"
    headers = "".join(path.read_text() for path in (prefix / "include").iterdir())
    exported = {
        line.split()[-1] for line in shell(f"nm -D --defined-only {library}").decode().splitlines()
    }
    assert exported == set(
        re.findall(
            r"^SEINE_(?:MUST_CHECK SEINE_)?(?:API|CALL)\b[^(;]*\b(seine_\w+)\(",
            headers,
            re.MULTILINE,
        )
    )
    used = set(
        shell(f"nm -u $(find {BUILD}/CMakeFiles/seine_*.dir -name '*.c.o')").decode().split()
    )
    assert not used & {
        "printf",
        "fprintf",
        "puts",
        "fputs",
        "perror",
        "stdout",
        "stderr",
        "exit",
        "_exit",
        "abort",
        "MPI_Abort",
    }


def test_manual_page_and_data_files(prefix):
    need("man")
    page = shell(f"MANWIDTH=120 man -l {prefix}/share/man/man1/seine.1").decode()
    assert all(part in page for part in ("--min-ani", "--samples", "--scale", "EXIT STATUS"))
    for name in ("config/protein.ini", "slurm/build.sbatch"):
        assert read(prefix / "share/seine" / name) == read(ROOT / name)


@pytest.mark.parametrize(
    "typed,offered",
    [
        ("fil", "filter"),
        ("filter --dep", "--deplete"),
        ("pairs x --format ph", "phylip"),
        ("bench ker", "kernels"),
        ("plot cl", "classify"),
        ("plot ani --ou", "--output"),
        ("query some", ""),
    ],
)
def test_bash_completion(prefix, typed, offered):
    assert (
        shell(f"""source {prefix}/share/bash-completion/completions/seine
        COMP_WORDS=(seine {typed}); COMP_CWORD={len(typed.split())}
        _seine {prefix}/bin/seine; echo -n "${{COMPREPLY[*]}}" """).decode()
        == offered
    )


def test_the_deb_and_the_tarball_do_all_four_jobs(example):
    need("dpkg-deb", "dpkg-shlibdeps", "file", "patchelf")
    shell(
        f"cpack --config {BUILD}/CPackConfig.cmake -B packages; dpkg-deb -x packages/*.deb deb; tar xf packages/*.tar.gz"
    )
    depends = shell("dpkg-deb -f packages/*.deb Depends")
    assert b"libhwloc" in depends
    assert b"mpi" not in depends
    for program in ("deb/usr/bin/seine", *map(str, Path().glob("seine-*/bin/seine"))):
        under_mpirun(program, "build", "-o", "refs.seine", "genomes")
        for arguments, n_lines in (
            (["query", "refs.seine", "reads.fq.gz"], 1001),
            (["filter", "refs.seine", "reads.fq.gz"], 3000),
            (["pairs", "refs.seine"], 19),
        ):
            under_mpirun(program, *arguments, "-o", "out")
            assert read("out").count(b"\n") == n_lines
    assert program.startswith(f"seine-{VERSION}")

    assert not list(Path("deb").rglob("libhwloc*"))
    (tree,) = Path().glob("seine-*")
    for binary in (tree / "bin/seine", tree / "bin/seine-bench", *tree.rglob("libseine.so")):
        found = dict(re.findall(r"(\S+)\.so\S* => (\S+)", shell(f"ldd {binary}").decode()))
        outside = {name for name, path in found.items() if tree.name not in path}
        assert "libhwloc" in found
        assert outside <= {"libc", "libm", "libdl", "librt", "libpthread", "libgcc_s", "libstdc++"}
    assert list(tree.glob("share/doc/seine/licenses/libhwloc*"))
    if b"GPU architectures" in seine("--version").stdout:
        for top in (tree, "deb/usr"):
            assert b"NVIDIA" in read(f"{top}/share/doc/seine/licenses/cuda")


@pytest.mark.parametrize(
    "packages", ["lib/python3.9/site-packages", "lib64/python3.13/dist-packages", "."]
)
def test_the_command_of_a_wheel_starts_the_program_of_its_own_version(packages):
    home = Path("my [env] {a,b}*")
    write(home / "bin/seine", read(BUILD / "wheel_command")).chmod(0o755)

    def start(*words):
        done = run(home / "bin/seine", *words, env={"LD_LIBRARY_PATH": "/mine"}, code=None)
        return (done.stdout + done.stderr).strip()

    def add(path, says):
        write(home / path, f'#!/bin/sh\necho {says} "$@" "$LD_LIBRARY_PATH"').chmod(0o755)

    write(home / "lib/python3.10/site-packages/seine-0.0.1.dist-info/RECORD", "")
    add("lib/python3.10/site-packages/seine/bin/seine", "other")
    assert "install seine again" in start()
    write(home / packages / f"seine-{VERSION}.dist-info/RECORD", "")
    add(f"{packages}/seine/bin/seine", "program")
    add("bin/seine-plot", "plot")
    assert start("info", "a  b") == "program info a  b /mine"
    assert start("plot", "ani") == "plot ani /mine"
    write(home / "lib/libmpi.so.12", "")
    assert start() == f"program /mine:{home.resolve()}/bin/../lib"


def test_the_packages_have_the_version_of_the_program():
    (pattern,) = re.findall(
        r"^regex = '(.*)'$", (ROOT / "pyproject.toml").read_text(), re.MULTILINE
    )
    assert re.findall(pattern, (ROOT / "CMakeLists.txt").read_text()) == [VERSION]
    assert f'version: "{VERSION}"' in (ROOT / "packaging/conda/recipe.yaml").read_text()
