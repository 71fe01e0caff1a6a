"""The manual's cost model of `classify`."""

import subprocess
import sys

from support import ROOT


def test_the_manual_shows_what_the_model_gives():
    model = [sys.executable, ROOT / "scripts/model_scaling.py", "--classify"]
    rows = subprocess.check_output(model, text=True)
    assert "8 of 139 GiB | sharded" in rows
    assert rows in (ROOT / "docs/scaling.md").read_text()
