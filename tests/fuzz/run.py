"""Fuzz the compiled modules and the parsers under AddressSanitizer and UndefinedBehaviorSanitizer.

The checkout is left alone: the package is copied and built elsewhere. Needs GCC on Linux, Cython and the `test` extra.
"""

import argparse
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PACKAGE = ROOT / "scripts/shardsmith"
TARGETS = ["spm", "huggingface", "splits", "wordcache", "counts", "inputs", "jsonl", "layouts", "curation", "configs"]
TARGETS += ["classifiers", "resize"]
HELPER_FOLDERS = "kernel", "huggingface", "sources", "training", "stages", "layouts", "curation"
HELPERS = [ROOT / "tests", *(ROOT / "tests" / name for name in HELPER_FOLDERS)]
FLAGS = ["-shared", "-fPIC", "-Og", "-g1", "-ffp-contract=off", "-DPy_LIMITED_API=0x030B0000"]
SANITIZERS = ["-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all"]


def build(package: Path, folder: Path) -> None:
    """Compiles again only if some source is newer than the build."""
    copy = folder / "shardsmith"
    shutil.copytree(package, copy, ignore=shutil.ignore_patterns("*.so", "__pycache__"), dirs_exist_ok=True)
    includes = [f"-I{path}" for path in (sysconfig.get_path("include"), copy / "tokenizers/kernel")]
    newest = max(file.stat().st_mtime for kind in ("pyx", "pxi", "h") for file in copy.rglob(f"*.{kind}"))

    def translate(source: Path) -> None:
        """Cython is slow, so the C of the checkout's own build is used while it is current."""
        made = ROOT / "build/cython/scripts" / source.relative_to(folder).with_suffix(".c")
        if package == PACKAGE and made.exists() and made.stat().st_mtime > newest:
            shutil.copy(made, source.with_suffix(".c"))
        else:
            subprocess.run([sys.executable, "-m", "cython", source], check=True)

    def compile_one(source: Path) -> None:
        module = source.with_suffix(".abi3.so")
        if not module.exists() or module.stat().st_mtime < newest:
            translate(source)
            subprocess.run(["gcc", *FLAGS, *SANITIZERS, *includes, source.with_suffix(".c"), "-o", module], check=True)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(compile_one, sorted(copy.rglob("*.pyx"))))


def sanitising() -> dict[str, str]:
    """The C++ library has to come early too, or the sanitizer cannot follow its exceptions."""
    names = "libasan.so", "libstdc++.so.6"
    libraries = [subprocess.check_output(["gcc", f"-print-file-name={name}"], text=True).strip() for name in names]
    return {
        "LD_PRELOAD": " ".join(libraries),
        "ASAN_OPTIONS": "detect_leaks=0:malloc_context_size=2:quarantine_size_mb=64:max_allocation_size_mb=1000",
        "UBSAN_OPTIONS": "print_stacktrace=1",
        "PYTHONMALLOC": "malloc",
        "ARROW_DEFAULT_MEMORY_POOL": "system",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=f"of {', '.join(TARGETS)}; default: all")
    parser.add_argument("--rounds", type=int, default=100, help="for each target (default: 100)")
    parser.add_argument("--first", type=int, default=0, help="the first round, whose number is its seed (default: 0)")
    parser.add_argument("--build", type=Path, help="a folder to keep the build in, and the files of the last round")
    parser.add_argument("--package", type=Path, default=PACKAGE, help="another copy to fuzz")
    args = parser.parse_args()
    if unknown := set(args.targets) - set(TARGETS):
        parser.error(f"no such target: {', '.join(unknown)}")
    with tempfile.TemporaryDirectory() as temporary:
        folder = (args.build or Path(temporary)).resolve()
        build(args.package, folder)
        paths = os.pathsep.join(map(str, [folder, *HELPERS]))
        environment = os.environ | sanitising() | {"PYTHONPATH": paths, "OMP_NUM_THREADS": "1"}
        command = [sys.executable, ROOT / "tests/fuzz/rounds.py", folder, str(args.first), str(args.rounds)]
        (folder / "round").unlink(missing_ok=True)
        failed = subprocess.run([*command, *(args.targets or TARGETS)], env=environment).returncode
        if (folder / "round").exists():
            sys.exit(f"Crashed or hung. To repeat: python tests/fuzz/run.py {(folder / 'round').read_text()}")
        sys.exit(bool(failed))


if __name__ == "__main__":
    main()
