"""What pyproject.toml cannot say: the compiled modules, and the workflow's place in the wheel."""

import os
import shutil
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.command.build_py import build_py

KERNEL = "scripts/shardsmith/tokenizers/kernel"
# A user's install may go without the compiled modules. A wheel for others, or a build for the tests, may not.
REQUIRED = os.environ.get("SHARDSMITH_REQUIRE_COMPILED") == "1"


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


class BuildCompiled(build_ext):
    """Cython is slow, so it runs only when its output will be compiled."""

    def build_extensions(self) -> None:
        if not REQUIRED and not shutil.which(self.compiler.compiler_so[0]):
            self.warn("There is no C compiler, so the compiled modules are left out.")
            return
        translated = cythonize(self.extensions, build_dir="build/cython", cache=os.environ.get("CYTHON_CACHE_DIR"))
        sources = {extension.name: extension.sources for extension in translated}
        for extension in self.extensions:
            extension.sources = sources[extension.name]
        super().build_extensions()


def compiled(source: Path) -> Extension:
    """The stable ABI lets the Python of a conda environment load the same build."""
    headers = {*Path(*source.parts[:3]).rglob("*.h"), *Path(KERNEL).glob("*.h")}
    return Extension(
        ".".join(source.with_suffix("").parts[1:]),
        [str(source)],
        include_dirs=[KERNEL, str(source.parent)],
        depends=sorted(map(str, headers)),
        define_macros=[("Py_LIMITED_API", "0x030B0000")],
        py_limited_api=True,
        optional=not REQUIRED,
        extra_compile_args=["-ffp-contract=off", *([] if "-O0" in os.environ.get("CFLAGS", "").split() else ["-O3"])],
    )


setup(
    ext_modules=[compiled(source) for source in sorted(Path("scripts").rglob("*.pyx"))],
    cmdclass={"build_py": BuildWithWorkflow, "build_ext": BuildCompiled},
    options={"build_ext": {"parallel": True}, "bdist_wheel": {"py_limited_api": "cp311"}},
)
