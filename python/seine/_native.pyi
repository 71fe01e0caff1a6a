from collections.abc import Callable
from typing import Any

version: str

FAILED: int
INVALID: int
CLOSED_PIPE: int
STOPPED: int
RANKS_LOST: int
NOT_FOUND: int
NO_MEMORY: int
NO_SPACE: int

NOTE: int
WARNING: int
FATAL: int

class Session:
    def run(
        self,
        command: str,
        options: dict[str, Any],
        on_message: Callable[[int, str], None],
        on_progress: Callable[[str, int, int], object] | None,
        /,
    ) -> tuple[int, Any, Any, list[Any]]: ...
    def stop(self) -> None: ...

def fill_texts(owner: object, column: int, address: int, /) -> None: ...
