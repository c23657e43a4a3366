"""What pyproject.toml cannot say: the compiled modules, and the workflow's place in the wheel."""

import os
import shutil
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_py import build_py

KERNEL = "scripts/shardsmith/tokenizers/kernel"


class BuildWithWorkflow(build_py):
    def run(self) -> None:
        super().run()
        if self.editable_mode:
            return
        home = Path(self.build_lib, "shardsmith", "bundled")
        shutil.rmtree(home, ignore_errors=True)
        for folder in "workflow", "envs", "profiles":
            shutil.copytree(folder, home / folder)
        for file in "Snakefile", "config.yaml":
            shutil.copy(file, home)


def compiled(source: Path) -> Extension:
    """The stable ABI lets the Python of a conda environment load the same build."""
    return Extension(
        ".".join(source.with_suffix("").parts[1:]),
        [str(source)],
        include_dirs=[KERNEL, str(source.parent)],
        depends=[str(header) for header in Path(*source.parts[:3]).rglob("*.h")],
        define_macros=[("Py_LIMITED_API", "0x030B0000")],
        py_limited_api=True,
        extra_compile_args=["-ffp-contract=off", *([] if "-O0" in os.environ.get("CFLAGS", "").split() else ["-O3"])],
    )


sources = sorted(Path("scripts").rglob("*.pyx"))
extensions = cythonize(list(map(compiled, sources)), build_dir="build/cython", cache=os.environ.get("CYTHON_CACHE_DIR"))
for extension in extensions:
    extension.optional = True  # without a compiler, the tokenizers' own libraries do the work

setup(
    ext_modules=extensions,
    cmdclass={"build_py": BuildWithWorkflow},
    options={"build_ext": {"parallel": True}, "bdist_wheel": {"py_limited_api": "cp311"}},
)
