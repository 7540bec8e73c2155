"""MkDocs hooks that add the README and the examples to the site, and list each public name on its API page."""

import re
from importlib import import_module
from inspect import isfunction, ismodule
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

ROOT = Path(__file__).parents[1]
MODULE_DIRECTIVE = re.compile(r"^::: ([a-z_.]+)$((?:\n .*)*)", re.MULTILINE)


def on_files(files: Files, config: MkDocsConfig) -> Files:
    readme = (ROOT / "README.md").read_text("utf-8")
    files.append(File.generated(config, "index.md", content=readme.replace("](docs/", "](")))
    for example in [*ROOT.glob("examples/*.*"), *ROOT.glob("examples/*/README.md")]:
        files.append(File.generated(config, example.relative_to(ROOT).as_posix(), abs_src_path=str(example)))
    return files


def on_page_markdown(markdown: str, **_: object) -> str:
    markdown = MODULE_DIRECTIVE.sub(lambda match: _entries(*match.groups()), markdown)
    # In the repository, examples/ is beside docs/. In the site it is inside.
    return markdown.replace("../examples/", "examples/")


def _entries(module: str, options: str) -> str:
    public = import_module(module)
    values = {name: getattr(public, name) for name in sorted(public.__all__, key=str.lower)}
    # A function is named by where it is defined, since mkdocstrings takes `teams.swarm` for the file of that name.
    return "\n\n".join(
        f"::: {value.__module__ if isfunction(value) else module}.{name}{options}"
        for name, value in values.items()
        if not (ismodule(value) and hasattr(value, "__path__"))  # A package has a page of its own.
    )
