"""What holds for the whole of the public API."""

import shutil

from support import BUILD, FIXTURES, ROOT, need, read, shell


def test_a_program_for_version_0_1_gives_what_it_gave_then():
    need("cc")
    shutil.copytree(FIXTURES, ".", dirs_exist_ok=True)
    program = ROOT / "tests/old_programs/version_0_1"
    flags = f"-std=c11 -Wall -Werror -I{ROOT}/src/include -L{BUILD} -lseine -Wl,-rpath,{BUILD}"
    assert shell(f"cc {program}.c {flags} -o old; ./old") == read(f"{program}.txt")
