"""Which of the package's files a script runs, read from its imports. DVC reruns a stage when any of them changes."""

import ast
import hashlib
from functools import cache
from pathlib import Path

from driftloc.atomic import replacing
from driftloc.steps.step import STEPS

PACKAGE = Path(__file__).resolve().parents[1]


@cache
def imported_names(path: Path) -> set[str]:
    """Dotted names, including those imported inside functions."""
    names = set()
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            names |= {str(node.module), *(f"{node.module}.{alias.name}" for alias in node.names)}
    return names


def code_of(script: Path, packages: tuple[Path, ...] = (PACKAGE,)) -> dict[str, Path]:
    """Every module of `packages` that the script reaches, by its dotted name."""
    modules = {
        ".".join(path.relative_to(package.parent).with_suffix("").parts): path
        for package in packages
        for path in package.rglob("*.py")
    }
    found: set[str] = set()
    pending = imported_names(script) & modules.keys()
    while pending:
        found |= pending
        reached = {name for module in pending for name in imported_names(modules[module]) | _by_name(module, modules)}
        pending = (reached & modules.keys()) - found
    return {name: modules[name] for name in sorted(found)}


def write_checksums(scripts: Path, folder: Path, packages: tuple[Path, ...] = (PACKAGE,)) -> None:
    """For each of the `scripts`, a file with a digest of its text, and of each module that it reaches."""
    with replacing(folder) as draft:
        draft.mkdir()
        for script in scripts.glob("*.py"):
            modules = {script.name: script, **code_of(script, packages)}.items()
            lines = (f"{hashlib.sha256(path.read_bytes()).hexdigest()[:16]}  {name}\n" for name, path in modules)
            (draft / script.stem).write_bytes("".join(lines).encode())


def _by_name(module: str, modules: dict[str, Path]) -> set[str]:
    """What a module brings in without importing it: a step needs those before it, and terms are all found."""
    package, _, name = module.rpartition(".")
    if package == "driftloc.steps" and name in STEPS:
        return {f"{package}.{step}" for step in STEPS[: STEPS.index(name)]}
    if module == "driftloc.terms.term":
        return {other for other in modules if other.startswith(f"{package}.") and not other.endswith("__init__")}
    return set()
