"""Builds gridwave._core with the C compiler, and gridwave._cuda if nvcc is there."""

import os
import platform
import re
import shutil
import subprocess
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import OptionError, PlatformError

STRICT = os.environ.get("GRIDWAVE_WERROR") == "1"
WARNINGS = ["-Wall", "-Wextra", "-Wshadow", "-Wno-unused-parameter", *["-Werror"] * STRICT]

# Never -ffast-math: it undoes the phase reduction. sqrt vectorises only without errno, floor and
# comparisons only without traps, and -std=c11 would turn fused multiply-adds off.
C_FLAGS = ["-std=c11", "-O3", "-fno-math-errno", "-fno-trapping-math", "-ffp-contract=fast"]
C_FLAGS += ["-fvisibility=hidden", "-D_GNU_SOURCE=1", "-pthread", "-Wstrict-prototypes", *WARNINGS]

INSTRUCTION_SETS: dict[str, list[str]] = {"portable": []}
if platform.machine() == "x86_64":
    INSTRUCTION_SETS |= {"avx2": ["-mavx2", "-mfma"], "avx512": ["-mavx512f", "-mfma"]}

OLDEST_CUDA = 12
CUDA_ARCHS = [75, 80, 86, 89, 90, 100, 120]
if platform.machine() == "aarch64":  # Jetson Orin and Thor run no other chip's machine code
    CUDA_ARCHS = sorted([*CUDA_ARCHS, 87, 101, 110])


def files(*patterns: str) -> list[str]:
    return sorted(str(path) for pattern in patterns for path in Path().glob(pattern))


def by_precision(pattern: str) -> dict[str, tuple[list[str], list[str]]]:
    """The files to compile in each, and its flags; see csrc/contract/base.h."""
    sources = files(pattern)
    twice = [source for source in sources if "GW_IN_PRECISION(" in Path(source).read_text("utf-8")]
    return {"double": (sources, []), "single": (twice, ["-DGW_SINGLE"])}


def ask(*command: str) -> str:
    return subprocess.check_output(command, text=True, stderr=subprocess.STDOUT)


def installed_nvccs() -> list[str]:
    """A toolkit that CUDA_HOME names is the only one."""
    home = os.environ.get("CUDA_HOME")
    if home and (named := shutil.which("nvcc", path=Path(home, "bin"))):
        return [named]
    places = [None] if home else [None, "/usr/local/cuda/bin"]
    return [nvcc for place in places if (nvcc := shutil.which("nvcc", path=place))]


def find_nvcc() -> str | None:
    mode = os.environ.get("GRIDWAVE_CUDA", "auto")
    if mode not in ("auto", "1", "0"):
        raise OptionError(f"GRIDWAVE_CUDA must be auto, 1 or 0, not {mode!r}")
    if mode == "0":
        return None
    problem = "nvcc is neither in $CUDA_HOME/bin nor on PATH"
    for nvcc in installed_nvccs():
        release = re.search(r"release (\d+)", ask(nvcc, "--version"))
        if release and int(release[1]) >= OLDEST_CUDA:
            return nvcc
        problem = f"{nvcc} is older than CUDA {OLDEST_CUDA}; name a newer toolkit in CUDA_HOME"
    if mode == "1":
        raise OptionError(f"GRIDWAVE_CUDA=1, but {problem}")
    print(f"gridwave: building for the CPU alone, since {problem}", file=sys.stderr)
    return None


def native_archs() -> list[int]:
    """Those of this machine's GPUs, if it has any."""
    try:
        listed = ask("nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader")
    except (OSError, subprocess.CalledProcessError):
        return []
    return sorted({int(cap.replace(".", "")) for cap in re.findall(r"^\d+\.\d$", listed, re.M)})


def arch_flags(nvcc: str) -> list[str]:
    """Machine code for each architecture, and PTX of the newest for GPUs yet to come."""
    asked = os.environ.get("GRIDWAVE_CUDA_ARCHS", "")
    offered = {int(arch) for arch in re.findall(r"sm_(\d+)", ask(nvcc, "--list-gpu-code"))}
    archs = sorted(map(int, re.findall(r"\d+", asked)))
    if asked == "native" and offered.issuperset(native := native_archs()):
        archs = native
    archs = archs or [arch for arch in CUDA_ARCHS if arch in offered]
    targets = [(arch, f"sm_{arch}") for arch in archs] + [(archs[-1], f"compute_{archs[-1]}")]
    return [f"-gencode=arch=compute_{arch},code={code}" for arch, code in targets]


def cuda_library_dirs(nvcc: str) -> list[str]:
    """Where nvcc itself would look, which holds for toolkits, conda and wheels alike."""
    listed = re.findall(r'"-L([^"]+)"', ask(nvcc, "--dryrun", "any.o"))
    folders = [Path(folder) for folder in listed if not folder.endswith("stubs")]
    return [str(path) for folder in folders for path in (folder, folder.with_name("lib"))]


class BuildExtensions(build_ext):
    def run(self) -> None:
        self.force = True  # flags and architectures change without any file changing
        if NVCC is None:  # or an earlier build's module would end up in a CPU-only wheel
            for folder in (self.build_lib, *["python"] * bool(self.inplace)):
                for stale in Path(folder).glob("gridwave/_cuda*.so"):
                    stale.unlink()
        super().run()

    def build_extension(self, ext: Extension) -> None:
        if ext.name == "gridwave._core":
            ext.extra_objects = self.compile_vector_kernels()
        elif NVCC is not None:
            ext.extra_objects = self.compile_cuda(NVCC)
            ext.library_dirs = cuda_library_dirs(NVCC)
        super().build_extension(ext)

    def compile_vector_kernels(self) -> list[str]:
        # On x86, GCC interleaves independent chains only when asked to; Clang always does.
        is_gcc = "Free Software" in ask(*self.compiler.compiler_so, "--version")
        tuning = ["-fschedule-insns", "-fsched-pressure"] * is_gcc
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            started = [
                pool.submit(
                    self.compiler.compile,
                    [source],
                    output_dir=str(Path(self.build_temp, name, precision)),
                    include_dirs=["csrc"],
                    extra_postargs=[*C_FLAGS, *tuning, *flags, *defined, f"-DGW_SET={name}"],
                )
                for name, flags in INSTRUCTION_SETS.items()
                for precision, (sources, defined) in by_precision("csrc/cpu/vector/*.c").items()
                for source in sources
            ]
        return [built for future in started for built in future.result()]

    def compile_cuda(self, nvcc: str) -> list[str]:
        host_flags = ",".join(["-fPIC", "-fvisibility=hidden", "-fno-exceptions", *WARNINGS])
        command = [nvcc, "-std=c++17", "-O3", "-Icsrc", "--threads=0", f"-Xcompiler={host_flags}"]
        command += [*arch_flags(nvcc), *["-Werror=all-warnings"] * STRICT]
        Path(self.build_temp).mkdir(parents=True, exist_ok=True)

        def compile_file(source: str, precision: str, defined: list[str]) -> str:
            built = str(Path(self.build_temp, f"{Path(source).name}.{precision}.o"))
            subprocess.run([*command, *defined, "-c", source, "-o", built], check=True)
            return built

        with ThreadPoolExecutor(os.cpu_count()) as pool:
            started = [
                pool.submit(compile_file, source, precision, defined)
                for precision, (sources, defined) in by_precision("cuda/*.cu").items()
                for source in sources
            ]
        return [future.result() for future in started]


def extension(name: str, sources: list[str], libraries: list[str]) -> Extension:
    return Extension(
        f"gridwave.{name}",
        sources,
        include_dirs=["csrc"],
        define_macros=[("Py_LIMITED_API", "0x030B0000")],
        libraries=libraries,
        extra_compile_args=[*C_FLAGS, "-isystem", np.get_include()],
        extra_link_args=["-pthread", "-Wl,--exclude-libs,ALL"],
        py_limited_api=True,
    )


if sysconfig.get_config_var("Py_GIL_DISABLED"):
    raise PlatformError(
        "gridwave cannot be built for free-threaded Python, which has no stable ABI; "
        "use the usual build of Python"
    )

NVCC = find_nvcc()
CUDA_MODULE = str(Path("csrc/binding/cuda_module.c"))
core_sources = [
    f for f in files("csrc/*.c", "csrc/cpu/*.c", "csrc/binding/*.c") if f != CUDA_MODULE
]
extensions = [extension("_core", core_sources, ["m"])]
if NVCC is not None:
    extensions.append(extension("_cuda", [CUDA_MODULE], ["cudart_static", "stdc++", "dl", "rt"]))

setup(
    ext_modules=extensions,
    cmdclass={"build_ext": BuildExtensions},
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)
