"""What a worker gives up, for good, before it runs any code."""

import resource
import signal
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

from . import syscalls

MAX_OPEN_FILES = 256
_PR_SET_PDEATHSIG = 1


def confine(setup: dict[str, Any]) -> None:
    if setup["isolation"] == "nono":
        _apply_nono(setup["readable"], setup["writable"])
    limits = {resource.RLIMIT_CORE: 0, resource.RLIMIT_FSIZE: setup["disk"], resource.RLIMIT_NOFILE: MAX_OPEN_FILES}
    if sys.platform == "linux":
        limits[resource.RLIMIT_AS] = setup["memory"]
        syscalls.prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        if setup["isolation"] != "none":
            syscalls.drop_capabilities()
            syscalls.restrict(under_landlock=setup["isolation"] == "nono")
    for kind, wanted in limits.items():
        ceiling = resource.getrlimit(kind)[1]
        most = wanted if ceiling == resource.RLIM_INFINITY else min(wanted, ceiling)
        resource.setrlimit(kind, (most, most))


def _apply_nono(readable: list[str], writable: list[str]) -> None:
    nono = import_module("nono_py")
    rights = nono.CapabilitySet()
    granted = (([*readable, "/dev/urandom", "/dev/zero"], "READ"), ([*writable, "/dev/null"], "READ_WRITE"))
    for paths, mode in granted:
        for path in paths:
            (rights.allow_path if Path(path).is_dir() else rights.allow_file)(path, getattr(nono.AccessMode, mode))
    rights.block_network()
    nono.apply(rights)
