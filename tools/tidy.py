"""Runs clang-tidy on the sources of a build, skipping those that have passed as they are now."""

import argparse
import hashlib
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TIDY = "clang-tidy-22"
PASSED = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "sparsa" / "tidy"


@dataclass(frozen=True)
class Unit:
    source: Path
    compiler: Path
    flags: list[str]
    """Only the flags that change the meaning of the source, which every compiler spells alike."""

    @property
    def is_cuda(self) -> bool:
        return self.compiler.name == "nvcc"


def parse_unit(entry: dict[str, str]) -> Unit:
    compiler, *rest = shlex.split(entry["command"].replace("-isystem=", "-isystem "))
    flags = []
    for previous, word in zip(["", *rest], rest, strict=False):
        if previous in ("-isystem", "-include"):
            flags += [previous, word]
        elif word.startswith(("-D", "-I", "-std=", "-fopenmp")):
            flags.append(word)
    return Unit(Path(entry["file"]), Path(compiler), flags)


def read_units(build: Path) -> list[Unit]:
    """One for each source. A kernel file is read as the emulator's host code, which is quicker."""
    units = map(parse_unit, json.loads((build / "compile_commands.json").read_text()))
    chosen: dict[Path, Unit] = {}
    for unit in sorted(units, key=lambda unit: unit.is_cuda):
        if build not in unit.source.parents:
            chosen.setdefault(unit.source, unit)
    return list(chosen.values())


@cache
def digest(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).digest()


def fingerprint(unit: Unit) -> str:
    """Covers all that the verdict depends on, but not the place of the checkout."""
    language = "cu" if unit.is_cuda else "c++"
    rule = subprocess.check_output(
        [unit.compiler, *unit.flags, "-M", "-x", language, unit.source], text=True
    )
    included = shlex.split(re.sub(r"\\\n", "", rule).split(":", 1)[1])
    settings = [folder / ".clang-tidy" for folder in unit.source.parents]
    inputs = [*map(Path, [*included, __file__, shutil.which(TIDY) or TIDY]), *settings]
    command = shlex.join([str(unit.source), *unit.flags]).replace(str(ROOT), "")
    contents = b"".join(digest(path) for path in inputs if path.exists())
    return hashlib.sha256(command.encode() + contents).hexdigest()


def language_flags(unit: Unit) -> list[str]:
    if not unit.is_cuda:
        return ["-xc++"]
    toolkit = unit.compiler.resolve().parent.parent
    return [
        *("-xcuda", "--cuda-host-only", f"--cuda-path={toolkit}", "-Wno-unknown-cuda-version"),
        *("-isystem", f"{toolkit}/include/cccl"),
    ]


def passes(unit: Unit) -> bool:
    record = PASSED / fingerprint(unit)
    if record.exists():
        return True
    result = subprocess.run(
        [TIDY, "--quiet", unit.source, "--", *language_flags(unit), *unit.flags],
        capture_output=True,
        text=True,
        check=False,
    )
    if result.returncode != 0:
        print(result.stdout or result.stderr, end="", flush=True)
        return False
    record.touch()
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a configured build folder")
    parser.add_argument("paths", type=Path, nargs="*", default=[ROOT], help="sources or folders")
    arguments = parser.parse_args()

    units = [
        unit
        for unit in read_units(arguments.build.resolve())
        if any(unit.source.is_relative_to(path.resolve()) for path in arguments.paths)
    ]
    PASSED.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        failures = list(pool.map(passes, units)).count(False)
    print(f"clang-tidy: findings in {failures} of {len(units)} sources")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
