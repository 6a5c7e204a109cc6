"""Lists the code that each study runs, with its digests, as stages/imports.py does for the stages."""

from pathlib import Path

from driftloc.pipeline.code import PACKAGE, write_checksums

if __name__ == "__main__":
    write_checksums(Path(__file__).parent, Path("data/.study-imports"), (PACKAGE, Path(__file__).parent))
