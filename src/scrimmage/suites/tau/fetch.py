"""Gets tau-bench's data from its pinned commit."""

import os
import sys
from pathlib import Path

import msgspec

from scrimmage.suites.pinned import RECEIPT, DataSet
from scrimmage.suites.tau.manifest import USER_PROMPT, USER_SOURCE, load_manifest
from scrimmage.suites.tau.upstream_source import derive
from scrimmage.suites.upstream import Upstream
from scrimmage.util.errors import InputError


def _collect(source: str | Path | None, part: str) -> dict[str, bytes]:
    manifest = load_manifest()
    upstream = Upstream(DATA.name, manifest.repository, manifest.commit, source or os.environ.get("SCRIMMAGE_TAU_URL"))
    contents = upstream.read_all(manifest.files, optional=[USER_SOURCE])  # Runs can do without it.
    for file in manifest.derived:
        if file.path == USER_PROMPT and USER_SOURCE not in contents:
            print(f"{USER_SOURCE} is missing or changed, so tau-bench's user prompt was not read.", file=sys.stderr)
        elif content := file.verified(derive(file.path, contents)):
            contents[file.path] = content
        else:
            raise InputError(f"Converting {file.path} gave the wrong hash. Please report this as a bug.")
    stored = {path: contents[path] for path in manifest.stored() if path in contents}
    return stored | {RECEIPT: msgspec.json.format(msgspec.json.encode(manifest))}


DATA = DataSet("tau-bench", _collect)
