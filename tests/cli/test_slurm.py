"""The job scripts, unchanged, on a one-node Slurm in a network namespace of its own."""

import contextlib
import gzip
import os
import re
import subprocess
import tempfile
from pathlib import Path

import pytest
from sequences import fastq
from support import (
    BUILD,
    PROGRAM,
    ROOT,
    environment,
    need,
    read,
    read_json,
    seine,
    shell,
    table,
    wait_until,
    write,
)

# The node claims what the scripts ask for; its GPUs are stand-in devices, so ranks use the CPU.
CONFIG = """
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket={home}/munge.socket
MailProg=/bin/true
StateSaveLocation={home}/state
SlurmdSpoolDir={home}/spool
SlurmctldPidFile={home}/slurmctld.pid
SlurmdPidFile={home}/slurmd.pid
SlurmctldLogFile={home}/slurmctld.log
SlurmdLogFile={home}/slurmd.log
TmpFS={home}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
SlurmdParameters=config_overrides
GresTypes=gpu
NodeName=localhost NodeAddr=127.0.0.1 CPUs=32 RealMemory=262144 Gres=gpu:4
PartitionName=gpus Nodes=localhost State=UP
"""


@pytest.fixture(scope="module")
def slurm(new_host):
    need("slurmctld", "slurmd", "munged", "sbatch", "nsenter")
    host = new_host()
    shell(f"ip -n {host} address add 127.0.0.2/8 dev lo")
    with contextlib.ExitStack() as stack:
        # Not under pytest's folder: munge needs a short path that all can reach.
        home = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="seine-slurm-")))
        home.chmod(0o755)
        write(home / "slurm.conf", CONFIG.format(home=home))
        write(
            home / "gres.conf",
            "".join(f"Name=gpu File=/dev/{name}\n" for name in ("null", "zero", "full", "random")),
        )
        shell(f"mkdir {home}/state {home}/spool; mungekey --keyfile {home}/munge.key")
        # Unlike `ip netns exec`, this leaves the cgroup mounts that slurmd looks for.
        inside = ["nsenter", f"--net=/run/netns/{host}"]
        env = environment(
            {"SLURM_CONF": str(home / "slurm.conf"), "SEINE": PROGRAM, "CUDA_VISIBLE_DEVICES": ""},
            mpi=True,
        )

        def start(*daemon):
            running = subprocess.Popen(
                [*inside, *daemon], env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
            )
            stack.callback(running.wait, 30)
            stack.callback(running.terminate)

        def run(*words, **more):
            return subprocess.run(
                [*inside, *map(str, words)],
                env={**env, **more},
                capture_output=True,
                text=True,
                timeout=200,
            )

        start(
            "munged",
            "-F",
            "--force",
            *(
                f"--{name}={home}/munge.{file}"
                for name, file in (
                    ("socket", "socket"),
                    ("key-file", "key"),
                    ("pid-file", "pid"),
                    ("seed-file", "seed"),
                )
            ),
        )
        wait_until((home / "munge.socket").exists)
        start("slurmctld", "-D")
        start("slurmd", "-D", "-N", "localhost")
        wait_until(lambda: "idle" in run("sinfo", "-h", "-o", "%T").stdout, 60)
        stack.callback(run, "scancel", "--partition", "gpus")
        run.spool = home / "spool"
        yield run


def start_job(slurm, script, *arguments, **env):
    done = slurm(
        "sbatch",
        "--parsable",
        "-A",
        "lab",
        "-p",
        "gpus",
        "-o",
        "job.log",
        ROOT / f"slurm/{script}.sbatch",
        *arguments,
        "-t",
        1,
        **env,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def await_end(slurm):
    wait_until(lambda: not slurm("squeue", "-h").stdout, 200)


def await_success(slurm, job):
    await_end(slurm)
    state = slurm("scontrol", "show", "job", job).stdout
    assert "JobState=COMPLETED" in state, read("job.log").decode()


def submit(slurm, script, *arguments, **env):
    await_success(slurm, start_job(slurm, script, *arguments, **env))


def test_the_scripts(slurm, example):
    seine("build", "-o", "expected.seine", "genomes")
    for launcher in ("srun", "mpirun"):
        submit(slurm, "build", "refs.seine", "genomes", SEINE_LAUNCHER=launcher)
        assert read("refs.seine") == read("expected.seine")
        assert len(read_json("refs.seine.json")["ranks"]) == 4
        Path("refs.seine").rename("built.seine")

    submit(slurm, "screen", "built.seine", "samples.csv", "clean")
    assert (
        gzip.decompress(read("clean/single.fastq.gz"))
        == seine("filter", "-d", "built.seine", "reads.fq.gz").stdout
    )
    submit(slurm, "profile", "built.seine", "samples.csv", "profiles.tsv")
    assert (
        read("profiles.tsv") == seine("profile", "built.seine", "--samples", "samples.csv").stdout
    )
    submit(slurm, "pairs", "built.seine", "edges.tsv", "--min-ani", 95)
    assert read("edges.tsv") == seine("pairs", "built.seine", "--min-ani", 95).stdout
    submit(slurm, "scaling", "scaling.json", "--scale", 0.0001, "--fpr", 0.1)
    assert {run["ranks"] for run in read_json("scaling.json")["runs"]} == {1, 2, 4}


def test_the_walk_through_of_the_manual(slurm, example):
    page = read(ROOT / "docs/slurm.md").decode()
    steps = "".join(re.findall(r"^```bash\n(.*?)^```", page, re.MULTILINE | re.DOTALL))
    Path("slurm").symlink_to(ROOT / "slurm")
    seine("build-kraken", "-o", "db", "--taxonomy", "lineages.tsv", "genomes")
    steps = steps.replace("ACCOUNT", "lab").replace("PARTITION", "gpus")
    done = slurm("bash", "-ec", steps, PATH=f"{BUILD}:{os.environ['PATH']}")
    assert done.returncode == 0, done.stderr
    await_end(slurm)
    rows = table(read("taxa/species.tsv"))
    assert [(row["paired"], row["single"]) for row in rows] == [("500", "250")] * 3


def test_a_job_that_is_killed_and_requeued_goes_on(slurm, refs, dice):
    for name in "abcde":
        write(f"{name}.fq", fastq(refs.reads(dice, 300)))
    write("run.csv", "sample,fastq_1\n" + "".join(f"{name},{name}.fq\n" for name in "abcde"))
    job = ["screen", refs.index, "run.csv", "clean", "-s", "run.json"]

    def outcome():
        files = {path.name: read(path) for path in Path("clean").glob("[!.]*")}
        return files, read_json("run.json")["samples"], sorted(os.listdir("clean"))

    def stamps():
        return [Path(f"clean/{name}.fastq.gz").stat().st_mtime_ns for name in "abcd"]

    submit(slurm, *job)
    expected = outcome()
    shell("rm -r clean run.json; mv e.fq late.fq; mkfifo e.fq")

    # Nothing writes to the pipe, so the job stands in mid-sheet until it is killed.
    number = start_job(slurm, *job)
    wait_until(lambda: len(list(Path().glob("clean/.*.finished"))) == 4, 100)
    wait_until(lambda: len(list(Path().glob("clean/.*.partial"))) == 2)
    assert slurm("scancel", "--signal=KILL", f"{number}.0").returncode == 0
    await_end(slurm)
    assert list(Path("clean").glob(".*.partial"))
    finished = stamps()

    os.replace("late.fq", "e.fq")
    # The killed step keeps its PMIx socket for a while, and the next one has the same number.
    wait_until(lambda: not list(slurm.spool.glob(f"*pmix.{number}.*")), 100)
    assert slurm("scontrol", "requeue", number).returncode == 0
    slurm("scontrol", "update", f"JobId={number}", "StartTime=now+2")
    await_success(slurm, number)
    assert outcome() == expected
    assert stamps() == finished
    assert read_json("run.json")["total"]["input_bytes"] == len(read("e.fq"))


def test_a_plain_srun_is_refused(slurm, example):
    done = slurm("srun", "-p", "gpus", "-n", 2, PROGRAM, "build", "-o", "refs.seine", "genomes")
    assert done.returncode != 0
    assert done.stderr.count("--mpi=pmix") == 1
    assert not Path("refs.seine").exists()


def test_a_plain_srun_can_run_independent_jobs(slurm, example):
    script = '$SEINE build --no-filter -o "$SLURM_PROCID.seine" genomes'
    done = slurm("srun", "-p", "gpus", "-n", 2, "sh", "-c", script, SEINE_MPI="none")
    assert done.returncode == 0, done.stderr
    assert read("0.seine") == read("1.seine")


def test_pmi2_is_joined_by_mpich(slurm):
    need("mpiexec.mpich")
    done = slurm("srun", "-p", "gpus", "--mpi=pmi2", "-n", 2, PROGRAM, "topo")
    assert len(done.stdout.splitlines()) == 3, done.stderr


@pytest.mark.parametrize("mpi", ["none", "pmix"])
def test_a_shell_from_srun_runs_seine_alone_or_in_steps(slurm, mpi):
    need("script")
    step = "srun --overlap --mpi=pmix -n 2"
    write("typed", f"$SEINE topo >alone; {step} sh -c '$SEINE topo; true' >joined; exit\n")
    srun = f"srun -p gpus --mpi={mpi} -n 4 --pty bash --norc"
    slurm("sh", "-c", f"timeout 60 script -qec '{srun}' /dev/null <typed")
    assert [len(read(name).splitlines()) for name in ("alone", "joined")] == [2, 3]
