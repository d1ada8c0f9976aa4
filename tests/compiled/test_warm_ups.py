"""`leanfit compile` leaves no kernel for a later fit to compile."""

import subprocess
import sys

# A new process, in which only the warm-ups can have loaded a kernel. They find it in the cache that
# the other tests fill. Some degrees are left out, since they call the same kernels.
UNREACHED = """
import importlib, pathlib, re, warnings
import leanfit
from leanfit.core.registry import KINDS

warnings.simplefilter("ignore")
for kind in KINDS.values():
    for name, job in kind.warm_ups().items():
        if not re.fullmatch("degree [245]", name):
            job()
root = pathlib.Path(leanfit.__file__).parent
for path in root.rglob("*.py"):
    module = ".".join(path.relative_to(root.parent).with_suffix("").parts)
    for name in re.findall(r"^@(?:large_)?kernel\\ndef (\\w+)", path.read_text("utf-8"), re.M):
        print(bool(getattr(importlib.import_module(module), name).signatures), module, name)
"""


def test_the_warm_ups_call_every_kernel():
    lines = subprocess.check_output([sys.executable, "-c", UNREACHED], text=True).splitlines()
    assert len(lines) > 20
    assert [line for line in lines if not line.startswith("True")] == []
