"""Finding the GGUF file that a `local` name stands for, downloading and converting it the first time."""

import shutil
import sys
from pathlib import Path

from scrimmage.util.atomic import replacing
from scrimmage.util.errors import InputError
from scrimmage.util.paths import cache_folder

REPOSITORY = "ibm-granite/granite-4.0-350m"
REVISION = "bd8a1497065c0d6ba1ef19af6b0d2b14bacf71c2"
FILES = ("config.json", "tokenizer.json", "chat_template.jinja", "model.safetensors")


def find_weights(name: str) -> Path:
    """`name` is empty for the embedded model, or else a GGUF's path, or `OWNER/REPO/FILE.gguf` on Hugging Face."""
    try:
        path = _named(name) if name else _embedded()
        with path.open("rb") as file:
            is_gguf = file.read(4) == b"GGUF"
    except OSError as error:
        raise InputError(f"Cannot set up the local model: {error}. Check the path, and the space on disk.") from None
    if not is_gguf:
        raise InputError(f"{path} is not a GGUF file. Name another, or delete it to have it downloaded again.")
    return path


def _named(name: str) -> Path:
    path, parts = Path(name).expanduser(), name.split("/", 2)
    if path.is_file():
        return path
    if len(parts) < 3 or not name.endswith(".gguf") or name.startswith((".", "/", "~")) or Path(parts[0]).is_dir():
        raise InputError(f"There is no file {name}. Write local:PATH.gguf or local:OWNER/REPO/FILE.gguf.")
    return _download("/".join(parts[:2]), parts[2])


def _embedded() -> Path:
    target = cache_folder() / "models" / f"granite-4.0-350m-{REVISION[:8]}-q8_0.gguf"
    if target.exists():
        return target
    from filelock import FileLock
    from rich.console import Console
    from rich.progress import Progress

    from scrimmage.models.local.convert import convert

    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(target.with_suffix(".lock")):
        if not target.exists():
            print(f"Setting up the embedded model, once: {REPOSITORY}, a 705 MB download.", file=sys.stderr)
            source = target.with_suffix(".download")
            for file in FILES:
                _download(REPOSITORY, file, REVISION, source)
            with replacing(target) as partial, Progress(console=Console(stderr=True)) as progress:
                bar = progress.add_task("Converting", total=1)
                for done in convert(source, partial):
                    progress.update(bar, completed=done)
            shutil.rmtree(source)
    return target


def _download(repository: str, file: str, revision: str | None = None, folder: Path | None = None) -> Path:
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(repository, file, revision=revision, local_dir=folder))
    except Exception as error:  # The hub's client raises its own types, its HTTP library's and the system's.
        cause = str(error).strip().partition("\n")[0][:160]
        raise InputError(
            f"Cannot download {file} of {repository} from Hugging Face ({cause}). "
            "Check the name and your connection, or name a file with local:PATH.gguf."
        ) from None
