"""The check of the GPU, against a stand-in for PyTorch that answers as it does on each card."""

import os
import subprocess
import sys
from types import ModuleType

import pytest
from made_mishaps import tiny_project

from kgcap.errors import KgcapError
from kgcap.utils import gpu

NO_KERNELS = "CUDA error: no kernel image is available for execution on the device"
V100 = {
    "version": "2.14.1+cu130",
    "built_for": "13.0",
    "capability": (7, 0),
    "visible": True,
    "fault": NO_KERNELS,
}
STAND_IN = """
from types import SimpleNamespace
__version__, tried = {version!r}, []
version = SimpleNamespace(cuda={built_for!r})
cuda = SimpleNamespace(
    is_available=lambda: {visible},
    get_device_name=lambda: "Tesla V100-SXM2-16GB",
    get_device_capability=lambda: {capability},
)
class ones:
    def __init__(self, size, device):
        tried.append(device)
    def add(self, other):
        return self
    def item(self):  # a kernel's failure may show only once its result is waited for
        if {fault!r}:
            raise RuntimeError({fault!r})
"""


@pytest.fixture
def card(monkeypatch):
    def install(**changes):
        torch = ModuleType("torch")
        exec(STAND_IN.format(**V100 | changes), vars(torch))
        monkeypatch.setitem(sys.modules, "torch", torch)
        return torch

    monkeypatch.setattr(gpu.platform, "machine", lambda: "x86_64")
    gpu.check_gpu.cache_clear()
    yield install
    gpu.check_gpu.cache_clear()


@pytest.fixture
def child(monkeypatch, tmp_path):
    """A machine with a device file, whose child processes import the given text as PyTorch."""
    (tmp_path / "nvidia0").touch()
    monkeypatch.setattr(gpu, "DEVICE_FILES", (str(tmp_path / "nvidia[0-9]*"),))
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(tmp_path), *sys.path]))
    return (tmp_path / "torch.py").write_text


def refusal():
    with pytest.raises(KgcapError) as caught:
        gpu.check_gpu()
    return str(caught.value)


def test_a_card_without_kernels_is_named_with_both_remedies(card):
    card()
    said = refusal()
    assert "Tesla V100-SXM2-16GB (compute capability 7.0)" in said
    wheels = "torch==2.14.1+cu126 torchvision==0.29.1+cu126"
    assert f" {wheels} --index-url https://download.pytorch.org/whl/cu126\n" in said
    assert sys.executable in said and "CUDA_VISIBLE_DEVICES=" in said
    assert refusal() == said


def test_a_card_newer_than_the_build_gets_a_newer_build(card):
    card(version="2.6.0+cu124", built_for="12.4", capability=(12, 0))
    assert "torch==2.14.1+cu130" in refusal()


@pytest.mark.parametrize(
    "changes", [{"capability": (3, 7)}, {"version": "2.14.1+cu126"}, {"built_for": None}]
)
def test_no_wheel_is_named_that_would_not_help(card, changes):
    card(**changes)
    assert "--index-url" not in refusal() and "CUDA_VISIBLE_DEVICES=" in refusal()


@pytest.mark.parametrize(
    "fault",
    [None, "CUDA error: out of memory", "CUDA error: CUDA-capable device(s) is/are busy or unavailable"],
)
def test_a_card_that_works_or_is_taken_passes_after_one_try(card, fault):
    torch = card(fault=fault)
    gpu.check_gpu()
    gpu.check_gpu()
    assert torch.tried == ["cuda"]


def test_nothing_is_tried_without_a_visible_card(card):
    torch = card(visible=False)
    gpu.check_gpu()
    assert not torch.tried


def test_the_builds_are_those_that_pytorch_lists(monkeypatch):
    import torch

    if torch.__version__.partition("+")[0] != gpu.TORCH:
        pytest.skip(f"only PyTorch {gpu.TORCH} lists that release's builds")
    monkeypatch.setattr(torch.version, "cuda", "13.0")
    cards = (35, 37, 50, 52, 53, 60, 61, 62, 70, 72, 75, 80, 86, 87, 89, 90, 100, 103, 110, 120, 121)
    for machine in "x86_64", "aarch64":
        for capability in cards:
            serving = [
                build
                for build, cuda in {"cu130": "13.0", "cu126": "12.6"}.items()
                for kernel in torch.cuda.PYTORCH_RELEASES_CODE_CC[cuda][machine]
                if torch.cuda._code_compatible_with_device(capability, kernel)
            ]
            assert gpu.build_for(capability, machine) == next(iter(serving), None), (capability, machine)


def test_the_child_hands_back_its_refusal(child):
    child(STAND_IN.format(**V100))
    with pytest.raises(KgcapError, match=r"^PyTorch 2.14.1\+cu130 has no kernels .*V100"):
        gpu.check_gpu_apart()


@pytest.mark.parametrize(
    "text", [STAND_IN.format(**V100 | {"fault": None}), "raise ImportError"], ids=["works", "broken"]
)
def test_a_child_that_finds_no_such_fault_stops_nothing(child, text, tmp_path):
    child(f"open({str(tmp_path / 'ran')!r}, 'w').close()\n{text}")
    gpu.check_gpu_apart()
    assert (tmp_path / "ran").exists()


@pytest.mark.parametrize("visible", [None, "", "-1"])
def test_no_child_starts_without_a_visible_device(child, visible, monkeypatch, tmp_path):
    child(STAND_IN.format(**V100))
    if visible is None:
        (tmp_path / "nvidia0").unlink()
    else:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    gpu.check_gpu_apart()


def test_the_parent_imports_no_pytorch():
    code = "import sys, kgcap.utils.gpu; kgcap.utils.gpu.check_gpu_apart(); sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_run_and_its_check_stop_before_any_job(tmp_path, monkeypatch):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    project = tiny_project(tmp_path)
    project.append("src/torch.py", STAND_IN.format(**V100))
    project.append("src/kgcap/utils/gpu.py", f"DEVICE_FILES = [{str(tmp_path / 'config.yaml')!r}]\n")
    for command in "check", "run":
        said = project.kgcap(command, fails=True)
        assert "has no kernels for this GPU, Tesla V100" in said
        assert "Traceback" not in said
    assert not (tmp_path / "results/logs").exists()
