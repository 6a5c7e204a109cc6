"""Lists the code that each stage runs, with its digests. A stage depends on its list, and so on that code alone."""

from pathlib import Path

from driftloc.pipeline.code import write_checksums

if __name__ == "__main__":
    write_checksums(Path(__file__).parent, Path("data/.imports"))
