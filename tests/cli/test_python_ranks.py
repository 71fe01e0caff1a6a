"""The Python package on an mpi4py communicator."""

import pytest
from python_support import import_package, page_examples, run_python
from sequences import fastq
from support import AS_OWN_HOST, BACKEND, MPIRUN, need, read, write

import_package()

SCRIPT = """
import sys, traceback, numpy, seine
from mpi4py import MPI
sys.excepthook = lambda *error: (traceback.print_exception(*error), MPI.COMM_WORLD.Abort(1))
comm = MPI.COMM_WORLD.Dup()
genomes, reads = sys.argv[1:]
letters = open(reads).read().split()[1::4]
options = {"backend": BACKEND, "threads": 1}
index = seine.build(genomes, output="ranks.seine", comm=comm, placement="sharded", **options)
alone = seine.Index("ranks.seine", **options)
assert len(seine.topo(comm=comm, **options)["ranks"]) == 2
for call in (
    lambda one: one.query(reads),
    lambda one: one.query(sequences=letters),
    lambda one: one.search(sequences=["".join(letters[1::3]), "".join(letters[2::3])], all=True),
    lambda one: one.cluster(),
):
    shared, own = call(index), call(alone)
    assert len(shared.summary["ranks"]) == 2 and list(shared) == list(own)
    for name in own:
        numpy.testing.assert_array_equal(shared[name], own[name][: 0 if comm.rank else None])
assert index.filter(reads)["seqs_out"] == 200

def refusal(call):
    try:
        call()
    except Exception as error:
        return type(error)

def fail_on_one(*_):
    assert comm.rank == 0

assert refusal(lambda: index.query("none.fq")) is FileNotFoundError
assert refusal(lambda: index.pairs(min_ani=90 + comm.rank)) is ValueError
stopped = refusal(lambda: index.query(reads, progress=fail_on_one))
assert stopped is (AssertionError if comm.rank else InterruptedError)
assert len(index.pairs().summary["ranks"]) == 2
comm.Free()
MPI.Finalize()
assert refusal(index.pairs) is RuntimeError
print("done")
"""


@pytest.fixture(scope="module")
def launcher():
    """That of the MPI which mpi4py uses."""
    pytest.importorskip("mpi4py")
    asking = """
import mpi4py
mpi4py.rc.initialize = False
from mpi4py import MPI
print(MPI.get_vendor())
"""
    words = ["mpiexec.mpich"] if "MPICH" in run_python(asking).stdout else MPIRUN
    need(words[0])
    return [*words, "-n", "2", *(AS_OWN_HOST if BACKEND == "cuda" else [])]


def test_two_ranks_give_what_one_gives(refs, dice, launcher):
    reads = write("reads.fq", fastq(refs.reads(dice, 300)))
    assert run_python(SCRIPT, refs.folder, reads, launcher=launcher).stdout.count("done") == 2
    assert read("ranks.seine") == read(refs.index)


def test_the_script_of_the_page(refs, launcher):
    write("refs.seine", read(refs.index))
    (script,) = (code for code, _ in page_examples() if "mpi4py" in code)
    assert run_python(script, launcher=launcher).stdout == "1 pairs\n"
