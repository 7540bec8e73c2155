"""From the options of `scrimmage export` to bytes in files."""

import sys
from collections.abc import Callable, Iterable
from pathlib import Path

from scrimmage.harness.record import Summary
from scrimmage.harness.store import FILE_NAME, Store
from scrimmage.report.export import tables
from scrimmage.util.errors import InputError

FORMATS = ("jsonl", "csv", "parquet", "tau", "svg", "png")


def choose_format(name: str | None, out: Path | None) -> str:
    suffix = out.suffix[1:].lower() if out else ""
    if name is None and suffix and suffix not in FORMATS:
        raise InputError(f"Cannot tell the format from {out}. Give --format, one of: {', '.join(FORMATS)}.")
    name = (name or suffix or "jsonl").lower()
    if name not in FORMATS:
        raise InputError.unknown("format", name, FORMATS)
    if name in ("parquet", "png") and not out and sys.stdout.isatty():
        raise InputError(f"A terminal cannot show {name}. Give --out FILE.{name}")
    return name


def choose_episodes(store: Store, team: str | None, distractors: int | None) -> list[Summary]:
    episodes = store.summaries()
    if not episodes:
        raise InputError(f"{store.folder} holds no episodes yet. Export it when one has ended.")
    for field, wanted in (("team", team), ("distractors", distractors)):
        known = dict.fromkeys(str(getattr(episode, field)) for episode in episodes)
        if wanted is not None and str(wanted) not in known:
            raise InputError.unknown(f"--{field}", str(wanted), known)
        episodes = [episode for episode in episodes if wanted in (None, getattr(episode, field))]
    # Not in the order in which they ended, so that two runs' files can be compared line by line.
    return sorted(episodes, key=lambda e: (e.team, e.distractors, isinstance(e.task, str), e.task, e.trial))


def export_episodes(store: Store, episodes: list[Summary], kind: str, out: Path | None, *, events: bool) -> None:
    if kind == "tau":
        from scrimmage.report.export.tau import tau

        _write(tau(store, episodes, _say), out)
    elif kind == "jsonl":
        _write(tables.jsonl(episodes, store if events else None), out)
    else:
        _write([tables.as_csv(episodes) if kind == "csv" else tables.parquet(episodes)], out)


def export_charts(store: Store, episodes: list[Summary], kind: str, out: Path | None, *, chart: str | None) -> None:
    """One chart, or all of them when `out` is a folder."""
    from scrimmage.analysis.comparison import read_comparison
    from scrimmage.report.charts import Spec, charts, png, svg

    keys = {episode.key for episode in episodes}
    specs = charts(read_comparison(store, only=lambda episode: episode.key in keys))
    if not specs:
        raise InputError("No episode has a score or a count of tokens, so there is nothing to chart.")
    if chart and chart not in specs:
        raise InputError(f"These episodes give no {chart!r} chart. Choose from: {', '.join(specs)}.")
    draw: Callable[[Spec], bytes] = png if kind == "png" else lambda spec: svg(spec).encode()
    if out and (out.is_dir() or not (out.suffix or out.exists())):
        for name in [chart] if chart else specs:
            _write([draw(specs[name])], out / f"{name}.{kind}")
    else:
        _write([draw(specs[chart or next(iter(specs))])], out)


def _write(chunks: Iterable[bytes], out: Path | None) -> None:
    if out is None:
        sys.stdout.buffer.writelines(chunks)
        sys.stdout.buffer.flush()
        return
    try:
        if out.resolve().name.startswith(FILE_NAME):
            raise InputError(f"{out} is where a sweep keeps its episodes. Give another --out.")
        out.parent.mkdir(parents=True, exist_ok=True)
        with out.open("wb") as file:
            file.writelines(chunks)
    except OSError as error:
        raise InputError(f"Cannot write {out}: {error.strerror}. Give another --out.") from None
    _say(f"Wrote {out}")


def _say(text: str) -> None:
    print(text, file=sys.stderr)
