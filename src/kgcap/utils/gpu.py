"""Whether the installed PyTorch can compute on this machine's GPU.

`torch.cuda.is_available()` is true even on a card for which the build has no kernels.
"""

import os
import platform
import shlex
import subprocess
import sys
import warnings
from functools import cache
from glob import iglob
from importlib.util import find_spec

from kgcap.errors import TOLD, KgcapError

DEVICE_FILES = ("/dev/nvidia[0-9]*", "/usr/lib/wsl/lib/libcuda.so*")  # WSL has only the second
NO_KERNELS = ("no kernel image is available", "invalid device function")

# The last release with a build for cards before Turing, and the compute capabilities of each build's kernels.
TORCH, TORCHVISION = "2.14.1", "0.29.1"
BUILDS = {
    "cu130": {"x86_64": (75, 80, 86, 90, 100, 120), "aarch64": (80, 90, 100, 110, 120)},
    "cu126": {"x86_64": (50, 60, 70, 75, 80, 86, 90), "aarch64": (80, 90)},
}
JETSONS = (53, 62, 72, 87)  # these run no kernels but their own


def has_nvidia_device() -> bool:
    """Without PyTorch, and without waking the driver."""
    if os.environ.get("CUDA_VISIBLE_DEVICES", "0").strip() in ("", "-1"):
        return False
    return any(any(iglob(pattern)) for pattern in DEVICE_FILES)  # noqa: PTH207


@cache
def check_gpu() -> None:
    """Of the current card alone, since each that is tried keeps some of its memory for this process."""
    import torch

    if not torch.cuda.is_available():
        return
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", category=UserWarning, module="torch.cuda")  # on the same fault
            torch.ones(1, device="cuda").add(1).item()
    except RuntimeError as error:
        # A card that is full or busy now may be free when the work comes, which reports it otherwise.
        if any(words in str(error) for words in NO_KERNELS):
            major, minor = torch.cuda.get_device_capability()
            build = build_for(10 * major + minor, platform.machine()) if torch.version.cuda else None
            raise KgcapError(
                f"PyTorch {torch.__version__} has no kernels for this GPU, {torch.cuda.get_device_name()} "
                f"(compute capability {major}.{minor}). {_remedy(build, str(torch.__version__))}\n"
                "To run on the CPU instead, put `CUDA_VISIBLE_DEVICES=` and a space before your command."
            ) from error


def check_gpu_apart() -> None:
    """As `check_gpu`, in a child process. If that fails in any other way, the jobs will say why."""
    if has_nvidia_device():
        child = subprocess.run([sys.executable, "-P", "-m", __name__], capture_output=True, text=True)
        if child.returncode == TOLD:
            raise KgcapError(child.stdout.strip())


def build_for(capability: int, machine: str) -> str | None:
    """The newest that serves a card. A kernel also runs on later cards of its major version."""
    for build, kernels in BUILDS.items():
        serving = range(capability - capability % 10, capability + 1)
        if capability not in JETSONS and any(kernel in serving for kernel in kernels.get(machine, ())):
            return build
    return None


def _remedy(build: str | None, installed: str) -> str:
    if not build or installed == f"{TORCH}+{build}":
        return "kgcap knows of no wheel for it. Look for one at https://pytorch.org/get-started/locally/"
    python = shlex.quote(sys.executable)
    install = f"{python} -m pip install" if find_spec("pip") else f"uv pip install --python {python}"
    # Without the suffix, the installed wheel would satisfy the request.
    return (
        f"Install a build that has them:\n  {install} torch=={TORCH}+{build} "
        f"torchvision=={TORCHVISION}+{build} --index-url https://download.pytorch.org/whl/{build}"
    )


if __name__ == "__main__":
    try:
        check_gpu()
    except KgcapError as error:
        print(error)
        sys.exit(TOLD)
