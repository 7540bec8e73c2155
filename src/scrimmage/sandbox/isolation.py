"""Choosing a back end, and the command that starts a worker under it."""

import os
import shutil
import site
import subprocess
import sys
from functools import cache
from importlib import import_module
from pathlib import Path

from scrimmage.sandbox.folder import Folder
from scrimmage.util.errors import InputError

_HERE = Path(__file__).resolve().parent
_START = "import sys; sys.path.insert(0, sys.argv[1]); from guest.serve import serve; del sys.path[0]; serve({})"
_SYSTEM = (
    *("/usr/bin", "/usr/lib", "/usr/lib64", "/usr/libexec", "/usr/local/lib", "/bin", "/lib", "/lib64"),
    *("/usr/share/zoneinfo", "/etc/ld.so.cache", "/etc/alternatives", "/System/Library"),
    *("/usr/share/fonts", "/usr/share/fontconfig", "/etc/fonts"),
)
_FIXES = {
    "bubblewrap": "install bubblewrap (`apt install bubblewrap`) and allow it user namespaces",
    "nono": "run `pip install 'scrimmage[sandbox]'`, which needs Linux with Landlock or macOS",
}


def choose(isolation: str) -> str:
    """The back end that will be used."""
    if os.name != "posix":
        raise InputError("Code runs only on Linux and macOS. On Windows, use WSL 2.")
    if isolation == "none":
        return isolation
    wanted = list(_FIXES) if isolation == "auto" else [isolation]
    for name in wanted:
        if bubblewrap_works() if name == "bubblewrap" else nono_works():
            return name
    raise InputError(
        f"Code cannot be isolated here: {', or '.join(_FIXES[name] for name in wanted)}. "
        'To run it with your own rights instead, pass sandbox=Sandbox("none").'
    )


@cache
def bubblewrap_works() -> bool:
    """Being installed is not enough: containers and some distributions forbid the namespaces it needs."""
    try:
        return subprocess.run([*_bubblewrap(), "true"], capture_output=True, timeout=30, env={}).returncode == 0
    except (OSError, subprocess.TimeoutExpired):
        return False


@cache
def nono_works() -> bool:
    try:
        return bool(import_module("nono_py").is_supported())
    except ImportError:
        return False


def launch(backend: str, folder: Folder, channel: int) -> tuple[list[str], dict[str, str]]:
    """A worker's command, and the whole of its environment."""
    command = [sys.executable, "-I", "-u", "-X", "utf8", "-c", _START.format(channel), str(_HERE)]
    home = str(folder.temporary)
    if backend == "bubblewrap":
        work, home = "/sandbox/work", "/sandbox/tmp"
        mounts = ["--bind", str(folder.work), work]
        mounts += ["--bind", str(folder.temporary), home, "--bind", str(folder.temporary), "/dev/shm"]
        command = [*_bubblewrap(), *mounts, "--remount-ro", "/dev", "--remount-ro", "/", "--chdir", work, *command]
    return command, {
        "PATH": f"{Path(sys.executable).parent}:/usr/bin:/bin",
        "HOME": home,
        "TMPDIR": home,
        "LANG": "C.UTF-8",
        "MPLBACKEND": "Agg",
        # Each thread reserves address space, of which a machine with many cores would leave none.
        "OPENBLAS_NUM_THREADS": "1",
        "OMP_NUM_THREADS": "1",
        "MALLOC_ARENA_MAX": "2",
    }


@cache
def package_folders() -> list[str]:
    folders = [*site.getsitepackages(), site.getusersitepackages()]
    folders += [entry for entry in sys.path if Path(entry).name in ("site-packages", "dist-packages")]
    return [folder for folder in dict.fromkeys(folders) if folder in sys.path and Path(folder).is_dir()]


@cache
def readable_paths() -> list[str]:
    """System programs and libraries, the interpreter and its packages. Never a whole prefix: it may be a project."""
    links = [Path(sys.executable)]
    while links[-1].is_symlink():
        links.append(Path(os.path.normpath(links[-1].parent / links[-1].readlink())))
    prefixes = {Path(sys.prefix), Path(sys.base_prefix), *(link.parent.parent for link in links[1:])}
    paths = {prefix / part for prefix in prefixes for part in ("bin", "lib", "lib64", "pyvenv.cfg")}
    paths |= {*map(Path, (*_SYSTEM, *package_folders())), _HERE, links[0], links[-1]}
    return sorted(str(path) for path in paths if path.exists() and paths.isdisjoint(path.parents))


def _bubblewrap() -> list[str]:
    # As process 1, the worker takes all its descendants with it, and bubblewrap is left to reap it.
    command = [shutil.which("bwrap") or "bwrap", "--unshare-all", "--as-pid-1", "--die-with-parent"]
    command += ["--cap-drop", "ALL", "--proc", "/proc", "--remount-ro", "/proc", "--dev", "/dev"]
    return command + [word for path in readable_paths() for word in ("--ro-bind", path, path)]
