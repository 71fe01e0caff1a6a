"""Two hosts, which are network namespaces joined by a cable, over TCP."""

import subprocess

import pytest
from sequences import fastq
from support import command, environment, read, read_json, seine, shell, write

ADDRESSES = ["10.200.0.1", "10.200.0.2"]


@pytest.fixture(scope="module")
def across_hosts(new_host, tmp_path_factory):
    first, second = new_host(), new_host()
    shell(f"ip -n {first} link add cable type veth peer name cable netns {second}")
    for host, address in zip((first, second), ADDRESSES):
        shell(f"ip -n {host} address add {address}/24 dev cable; ip -n {host} link set cable up")
    # mpirun calls this where it would call ssh.
    agent = write(
        tmp_path_factory.mktemp("agent") / "agent",
        f'#!/bin/sh\nshift\nexec ip netns exec {second} unshare --uts sh -c "hostname second; $*"\n',
    )
    agent.chmod(0o755)
    settings = {
        "plm_rsh_agent": str(agent),
        "btl": "self,tcp",
        "btl_tcp_if_include": "cable",
        "oob_tcp_if_include": "cable",
    }
    env = {
        **environment(mpi=True),
        **{f"OMPI_MCA_{name}": value for name, value in settings.items()},
        "SEINE_TILE_BYTES": "9000",
    }

    def run(*arguments):
        launcher = [
            "ip",
            "netns",
            "exec",
            first,
            "mpirun",
            "-n",
            "3",
            "-H",
            f"{ADDRESSES[0]}:1,{ADDRESSES[1]}:2",
            "--bind-to",
            "none",
        ]
        done = subprocess.run(
            [*launcher, *command(*arguments, "-s", "s.json")],
            env=env,
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert done.returncode == 0, done.stderr
        assert [rank["host"] == "second" for rank in read_json("s.json")["ranks"]] == [
            False,
            True,
            True,
        ]

    return run


@pytest.mark.parametrize("placement", ["replicated", "sharded"])
def test_the_same_bytes_across_two_hosts(refs, dice, across_hosts, placement):
    across_hosts("build", "-o", "x.seine", refs.folder, "--placement", placement)
    assert read("x.seine") == read(refs.index)
    write("reads.fq", fastq(refs.reads(dice, 5000)))
    for arguments in (
        ["query", "x.seine", "reads.fq"],
        ["filter", "x.seine", "reads.fq"],
        ["pairs", "x.seine"],
    ):
        across_hosts(*arguments, "-o", arguments[0], "--placement", placement)
        assert read(arguments[0]) == seine(*arguments).stdout
