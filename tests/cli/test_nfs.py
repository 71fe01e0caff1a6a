"""Files that several ranks write, each through its own NFS client, in an emulated Linux host."""

import hashlib
import platform
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from sequences import bases, fasta, fastq
from support import MPI_SETTINGS, PROGRAM, QUICK, need, read, seine, write

RANKS = 3

# The guest has no network, sees this host's files read-only, and answers on its console.
INIT = """#!/busybox sh
for module in /modules/*; do /busybox insmod $module; done
/busybox mount -t 9p -o ro,trans=virtio,cache=loose,msize=512000 host /host
/busybox chroot /host /bin/sh {script}
/busybox poweroff -f
"""
SCRIPT = """export PATH=/usr/sbin:/usr/bin:/sbin:/bin HOME=/run TMPDIR=/run {settings}
mount -t proc proc /proc; mount -t sysfs sys /sys; mount -t devtmpfs dev /dev; mkdir /dev/shm
for folder in /run /dev/shm /var/lib/nfs; do mount -t tmpfs tmpfs $folder; done
busybox ifconfig lo up; busybox hostname localhost
modprobe -a nfsd nfsv4; mount -t nfsd nfsd /proc/fs/nfsd
mkdir /run/served /var/lib/nfs/v4recovery; mount -t tmpfs tmpfs /run/served; touch /var/lib/nfs/etab
exportfs -i -o rw,fsid=0,no_root_squash,no_subtree_check,insecure 127.0.0.1:/run/served
rpc.mountd -N 3; rpc.nfsd -N 3 -G 10; echo Y > /proc/fs/nfsd/v4_end_grace
for rank in $(seq 0 {last}); do
  mkdir /run/client$rank; mount -t nfs -o vers=4.2,nosharecache 127.0.0.1:/ /run/client$rank
done
on_clients() {{
  mpirun --oversubscribe -n {ranks} \\
    sh -c 'cd /run/client$OMPI_COMM_WORLD_RANK && exec "$@"' sh {program} "$@" --backend cpu -t 1
}}
{commands}
cd /run/served; sha256sum * sheet/*.fq; echo "$(find . -name '.seine-*' | wc -l) hidden files"
grep -H output_bytes *.json
"""


def newest_kernel():
    need("qemu-system-x86_64", "busybox", "cpio", "modprobe", "rpc.nfsd", "mount.nfs")
    kernels = sorted(Path("/boot").glob("vmlinuz-*"))
    if platform.machine() != "x86_64" or not kernels:
        pytest.skip("there is no x86-64 kernel in /boot")
    if subprocess.run(["ldd", shutil.which("busybox")], capture_output=True).returncode == 0:
        pytest.skip("busybox is not static")
    return kernels[-1]


def run_in_guest(kernel, commands):
    """Returns the console's text."""
    script = SCRIPT.format(
        settings=" ".join(f"{name}={value}" for name, value in MPI_SETTINGS.items()),
        last=RANKS - 1,
        ranks=RANKS,
        program=shlex.quote(PROGRAM),
        commands="\n".join(f"on_clients {shlex.join(map(str, words))}" for words in commands),
    )
    write("boot/init", INIT.format(script=write("guest.sh", script).resolve())).chmod(0o755)
    Path("boot/host").mkdir()
    shutil.copy(shutil.which("busybox"), "boot")
    release = kernel.name.removeprefix("vmlinuz-")
    listing = ["modprobe", "-S", release, "-aD", "virtio_pci", "9pnet_virtio", "9p"]
    modules = re.findall(r"insmod (\S+)", subprocess.check_output(listing, text=True))
    for number, module in enumerate(dict.fromkeys(modules)):
        write(f"boot/modules/{number:02}-{Path(module).name}", read(module))
    subprocess.run(
        "find . | cpio --quiet -oH newc > ../initramfs", shell=True, cwd="boot", check=True
    )
    machine = "-cpu max -m 1G -nographic -nic none -no-reboot -initrd initramfs"
    share = "local,path=/,mount_tag=host,security_model=none,readonly=on,multidevs=remap"
    options = "console=ttyS0 quiet panic=-1 mitigations=off"
    return subprocess.check_output(
        [
            "qemu-system-x86_64",
            *machine.split(),
            "-kernel",
            kernel,
            "-virtfs",
            share,
            "-append",
            options,
        ],
        stdin=subprocess.DEVNULL,
        text=True,
        errors="replace",
        timeout=500,
    )


def test_ranks_write_whole_files_on_nfs(dice):
    kernel = newest_kernel()
    genome = bases(dice, 300_000)
    refs = write("refs.fa", fasta([("g", genome)])).resolve()
    reads = [(i, genome[20 * i :][:150] if i % 3 else bases(dice, 150)) for i in range(9000)]
    reads = write("reads.fq", fastq(reads)).resolve()
    commands = {
        "sharded.seine": ["build", refs, *QUICK, "--placement", "sharded"],
        "replicated.seine": ["build", refs, *QUICK, "--placement", "replicated"],
        "kept.fq": ["filter", Path("replicated.seine").resolve(), reads],
    }
    for name, words in commands.items():
        seine(*words, "-o", name)
    # Each rank commits a sample of its own, under the locks of rank 0.
    sheet = write("run.csv", "sample,fastq_1\n" + "".join(f"{i},{reads}\n" for i in range(RANKS)))
    of_sheet = [*commands["kept.fq"][:2], "--samples", sheet.resolve(), "--suffix", ".fq"]
    runs = [[*words, "-o", name, "-s", f"{name}.json"] for name, words in commands.items()]
    console = run_in_guest(kernel, [*runs, [*of_sheet, "-o", "sheet"]])
    for i in range(RANKS):
        assert f"{hashlib.sha256(read('kept.fq')).hexdigest()}  sheet/{i}.fq" in console, console
    assert re.search(r"\b0 hidden files", console), console
    assert "seine: error" not in console, console
    for name in commands:
        assert f"{hashlib.sha256(read(name)).hexdigest()}  {name}" in console, console
    for name in commands:
        counts = re.findall(rf'{name}.json: *"output_bytes": ([1-9]\d*)', console)
        assert len(counts) == RANKS + 1, f"not every rank wrote {name}:\n{console}"
