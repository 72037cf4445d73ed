"""MkDocs hooks: they add the pages outside docs/, and write the references from the program and the package.

`dualgap` must be on PATH and importable.
"""

import inspect
import json
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import griffe
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files, InclusionLevel
from mkdocs.structure.pages import Page

import dualgap

PROJECT = Path(__file__).resolve().parent.parent
OUTSIDE = ("README.md", "CHANGELOG.md", "CITATION.cff", "data/README.md", "reports/*/README.md", "reports/*/figures/*")
# Each table of a config, and its definition in the schema.
TABLES = {
    "`[[data]]`": "DataEntry",
    "`[problem]`": "ProblemGrid",
    "`[[solver]]`": "SolverEntry",
    "`[[external]]`": "ExternalEntry",
    "`[limits]`": "LimitsEntry",
    "`[report]`": "ReportEntry",
    "`[[plot]]`": "MetricPlot",
    "`[[published]]`": "PublishedEntry",
    "`[slurm]`": "SlurmEntry",
}


def program(*arguments: str) -> str:
    return subprocess.run(["dualgap", *arguments], capture_output=True, text=True, check=True).stdout


def commands() -> Iterator[str]:
    listing = program("--help").split("Commands:\n")[1].split("\n\n")[0]
    for name in re.findall(r"^  (\w+)", listing, flags=re.MULTILINE):
        if name != "help":
            yield f"### `{name}`\n\n```\n{program(name, '--help')}```\n"


def keys(title: str, table: dict[str, Any]) -> Iterator[str]:
    yield f"### {title}\n\n| Key | Meaning |\n|---|---|"
    for key, about in table["properties"].items():
        meaning = " ".join(about.get("description", "").split()).replace("|", r"\|")
        default = about.get("default")
        if key in ("limits", "report", "slurm"):
            meaning = f"See [below](#{key})."
        if isinstance(default, int | float) and "default" not in meaning:
            meaning += f" Default: `{json.dumps(default)}`."
        yield f"| `{key}` | {meaning} |"
    yield ""


def config_keys() -> Iterator[str]:
    schema = json.loads(program("run", "--schema"))
    yield from keys("At the top", schema)
    for title, name in TABLES.items():
        yield from keys(title, schema["definitions"][name])
    for name, table in schema["definitions"].items():
        if name.endswith("Task") and "properties" in table:
            yield from keys(f"`[options]` of `{name.removesuffix('Task').lower()}`", table)


def python() -> Iterator[str]:
    for name in dualgap.__all__:
        if not name.startswith("_"):
            yield f"::: dualgap.{name}\n"


class LiveDocstrings(griffe.Extension):
    """The estimators complete their docstrings when they are imported, which a reading of the source would miss."""

    def on_class_instance(self, *, cls: griffe.Class, **_: Any) -> None:
        if cls.name in dualgap.__all__ and cls.docstring:
            cls.docstring.value = inspect.getdoc(getattr(dualgap, cls.name)) or ""


REFERENCES = {"commands": commands, "config": config_keys, "python": python}


def on_files(files: Files, config: MkDocsConfig) -> Files:
    for pattern in OUTSIDE:
        for path in sorted(PROJECT.glob(pattern)):
            name = path.relative_to(PROJECT).as_posix()
            inclusion = InclusionLevel.NOT_IN_NAV if "/" in name else InclusionLevel.INCLUDED
            file = File(name, str(PROJECT), config.site_dir, config.use_directory_urls, inclusion=inclusion)
            files.append(file)
    return files


def on_page_markdown(markdown: str, page: Page, **_: object) -> str:
    if page.file.src_uri.startswith("reports/"):
        # Their tables of numbers would crowd out the manual's pages.
        page.meta["search"] = {"exclude": True}
    # In the site, docs/ and the project's root are one folder.
    markdown = re.sub(r"\]\((\.\./|docs/)", "](", markdown)
    # A `console` block is a shell block that CI does not run, and rustdoc's hidden lines are for doctests.
    markdown = re.sub(r"```console\n(?!\$)", "```sh\n", markdown)
    markdown = re.sub(r"^# Ok::<.*\n", "", markdown, flags=re.MULTILINE)
    # A marker replaces the sentence before it, which is for readers of the source.
    marker = r"^.*\n\n<!-- generated: (\w+) -->$"
    return re.sub(marker, lambda found: "\n".join(REFERENCES[found[1]]()), markdown, flags=re.MULTILINE)
