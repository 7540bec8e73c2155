"""MkDocs hooks that add the README, as the home page, and the examples to the site."""

from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

ROOT = Path(__file__).parents[1]


def on_files(files: Files, config: MkDocsConfig) -> Files:
    readme = (ROOT / "README.md").read_text("utf-8")
    files.append(File.generated(config, "index.md", content=readme.replace("](docs/", "](")))
    for example in (ROOT / "examples").glob("*.*"):
        files.append(File.generated(config, f"examples/{example.name}", abs_src_path=str(example)))
    return files


def on_page_markdown(markdown: str, **_: object) -> str:
    # In the repository, examples/ is beside docs/. In the site it is inside.
    return markdown.replace("../examples/", "examples/")
