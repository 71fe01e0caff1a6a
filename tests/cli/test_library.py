"""What holds for the whole of the public API."""

import re

from support import ROOT

# These never reach the device.
HOST_ONLY = {
    "seine_context_abandon",
    "seine_context_check_same",
    "seine_context_statistics",
    "seine_context_summary",
    "seine_index_merge",
    "seine_index_plan",
}


def test_every_call_keeps_the_current_device():
    """tests/unit/test_contexts.c shows the effect, where there is a GPU."""
    header = "".join(path.read_text() for path in (ROOT / "src/include").glob("*.h"))
    calls = re.findall(
        r"(seine_\w+)\(\s*(?:seine_context|seine_index|seine_kraken|const seine_pair_tile) \*",
        header,
    )
    sources = "".join(path.read_text() for path in (ROOT / "src").rglob("*.c"))
    assert len(calls) > 20
    for call in set(calls) - HOST_ONLY:
        body = re.search(rf"^\w[^\n;(]*\b{call}\([^{{;]*\) {{\n.*?\n}}", sources, re.M | re.S)
        assert "SEINE_PUBLIC_CALL" in body[0], call
