"""MkDocs' hooks, which turn pages that read well as plain files into the site."""

import ast
import posixpath
import re
from pathlib import Path

from mkdocs.structure.files import File

ROOT = Path(__file__).parents[1]
ADOPTED = {"CHANGELOG.md": "changelog.md", "CONTRIBUTING.md": "contributing.md"}
LINK = re.compile(r"\[([^\[\]]+)\]\(([^():#\s]+)(#[^()\s]*)?\)")


def on_files(files, config):
    """Add the pages that live outside docs/."""
    for source, name in ADOPTED.items():
        files.append(File.generated(config, name, abs_src_path=str(ROOT / source)))


on_files.mkdocs_priority = 100  # before the contents are drawn up


def on_page_markdown(markdown, page, config, files):
    """Fill in the public names, and mend the links that lead into or out of docs/."""
    here = posixpath.dirname(page.file.src_uri)
    folder = ROOT if page.file.src_uri in ADOPTED.values() else ROOT / "docs" / here

    def mended(link):
        target = (folder / link[2]).resolve()
        if not target.exists():
            return link[0]  # for MkDocs to report
        path = target.relative_to(ROOT).as_posix()
        if not (path in ADOPTED or path.startswith("docs/")):
            return link[1]  # the site has no such file
        name = ADOPTED.get(path, path.removeprefix("docs/"))
        return f"[{link[1]}]({posixpath.relpath(name, here or '.')}{link[3] or ''})"

    entries = "\n\n".join(f"::: {name}" for name in public_names())
    return LINK.sub(mended, markdown).replace("<!-- public names -->", entries)


def public_names():
    """Return where each name that the package exports is defined, in alphabetical order."""
    stub = ast.parse((ROOT / "src/leanfit/__init__.pyi").read_text("utf-8"))
    imports = (node for node in stub.body if isinstance(node, ast.ImportFrom))
    homes = {alias.name: node.module for node in imports for alias in node.names}
    return [f"leanfit.{homes[name]}.{name}" for name in sorted(homes)]
