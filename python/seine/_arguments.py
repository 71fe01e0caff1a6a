"""The types of arguments, and their passing to the extension."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal, Protocol, TypedDict, Union

Path = Union[str, bytes, "os.PathLike[str]", "os.PathLike[bytes]"]
Paths = Union[Path, Iterable[Path]]
Letters = Union[str, bytes]
Reads = Union[Letters, Iterable[Letters], Mapping[str, Letters]]
Genomes = Union[Reads, Mapping[str, Union[Letters, Iterable[Letters]]]]
Size = Union[int, str]
Progress = Callable[[str, int, int], object]


class Communicator(Protocol):
    """What seine uses of an mpi4py communicator."""

    def py2f(self) -> int: ...
    def Get_size(self) -> int: ...
    def Abort(self, errorcode: int = ...) -> Any: ...


class Settings(TypedDict, total=False):
    """Where and how an index or database does its work. The results do not depend on these.

    Sizes are numbers of bytes, or text such as "8G". `gpu` is the number of a CUDA device. With
    `comm`, an mpi4py communicator, all its ranks make each call together.
    """

    backend: Literal["auto", "cuda", "cpu"]
    placement: Literal["auto", "replicated", "sharded", "turns"]
    memory: Size
    device_memory: Size
    scratch: Path
    threads: int
    gpu: int
    comm: Communicator


class Parameters(TypedDict, total=False):
    """What an index holds. These are the parameters of `seine build`."""

    preset: str
    config: Path
    alphabet: Literal["dna", "protein", "codon"]
    k: int
    smer: int
    minimizer: int | Literal["auto"]
    hashes: int
    forward: bool
    fpr: float
    size: Size
    no_overflow: bool
    no_filter: bool
    no_markers: bool
    per_record: bool
    sketch_k: int
    sketch_size: int


def lasting(path: Path) -> str:
    """A path that names the same file after the working folder has changed."""
    name = os.fsdecode(path)
    return name if os.path.isabs(name) or name in ("", "-") else os.path.join(os.getcwd(), name)


def is_one(sequences: object) -> bool:
    # A bytearray or a Biopython Seq must not pass for many sequences of one letter.
    return (
        isinstance(sequences, (str, bytes, bytearray))
        or hasattr(sequences, "__bytes__")
        or not isinstance(sequences, Iterable)
    )


def as_reads(sequences: Any) -> tuple[tuple[Any, ...], tuple[Any, ...] | None] | None:
    """The letters and the names, as tuples, which no other thread can change during the call."""
    if sequences is None:
        return None
    if is_one(sequences):
        return (sequences,), None
    if isinstance(sequences, Mapping):
        return tuple(sequences.values()), tuple(sequences)
    return tuple(sequences), None


def as_genomes(sequences: Any) -> tuple[tuple[Any, ...], tuple[Any, ...] | None] | None:
    """The same, where a name may have several contigs."""
    if not isinstance(sequences, Mapping):
        return as_reads(sequences)
    contigs = [
        (name, contig)
        for name, genome in sequences.items()
        for contig in ((genome,) if is_one(genome) else tuple(genome) or ("",))
    ]
    return tuple(contig for _, contig in contigs), tuple(name for name, _ in contigs)


def flatten(operands: tuple[Any, ...]) -> tuple[Any, ...]:
    """Paths, and the paths of iterables."""
    return tuple(path for one in operands for path in ((one,) if is_one(one) else one))
