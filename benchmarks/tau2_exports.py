"""Checks that `data fetch` makes, from a clone of tau2-bench, the same files as upstream's own code exported.

python -m benchmarks.tau2_exports CLONE EXPORTS     # EXPORTS is a tau2-bench data folder
"""

import sys
import tempfile
from pathlib import Path

from scrimmage.suites.tau2.fetch import DATA, manifest


def main(clone, exports):
    with tempfile.TemporaryDirectory() as scratch:
        folder = DATA.fetch(clone, Path(scratch, "tau2-bench"))
        paths = list(manifest().stored())
        equal = [
            p for p in paths if (folder / p).exists() and (folder / p).read_bytes() == Path(exports, p).read_bytes()
        ]
    print(f"{len(equal)} of {len(paths)} files are equal, byte for byte.")
    for path in paths:
        if path not in equal:
            print(f"Missing or different: {path}")
    return equal == paths


if __name__ == "__main__":
    sys.exit(not main(*sys.argv[1:]) if len(sys.argv) == 3 else __doc__)
