"""Appearance from any pretrained timm model, after its own preprocessing.

The feature is what the model's classifier reads or, for the back end `clip`, the projected image embedding.
"""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import timm
import torch
from numpy.typing import NDArray
from PIL import Image
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torchvision.transforms import CenterCrop, Compose, Resize, v2

from kgcap.config import checkpoints
from kgcap.config.checkpoints import CONFIG_OF, TimmName, timm_name
from kgcap.config.schema import Appearance
from kgcap.errors import KgcapError
from kgcap.extract.int8 import round_linears
from kgcap.extract.weights.hub import hub_files
from kgcap.extract.weights.pretrained import loading, loading_weights, naming
from kgcap.utils.device import at_precision, device_for
from kgcap.utils.pixels import normalise

log = logging.getLogger(__name__)


def fetch(model: str, section: str = "appearance") -> list[Path]:
    """The weights come last."""
    with naming(model, f"{section}.model"):
        if not (
            checkpoint := checkpoints.timm(model)
        ):  # a folder or another format, which timm caches itself
            timm.create_model(_network_name(model, section), pretrained=True)
            return []
        repository, patterns, choices = checkpoint
        files = hub_files(repository, patterns) if patterns else []
        if len(files) < len(patterns):
            raise ValueError("its repository has no config.json")
        for choice in choices:
            if weights := hub_files(repository, [choice]):
                return [*files, *weights]
        if choices:
            raise ValueError("its repository has no weights in the safetensors format")
        return files


def bare(name: str, weights: str | None, section: str) -> Any:
    """The network that `create` gives, for tuned weights that the caller has."""
    return timm.create_model(_network_name(name, section, weights))


def create(name: str, weights: str | None, section: str, clip: bool = False) -> Any:
    """The classifier stays, since timm loads strictly only with it."""
    with loading(name, f"{section}.model"):
        network = _clip_name(name) if clip else _network_name(name, section, weights)
        if not weights:
            files = fetch(name, section) if checkpoints.timm(name) else []
            return (
                _filled(network, file=str(files[-1]))
                if files
                else timm.create_model(network, pretrained=True)
            )
        model = timm.create_model(network)
    expected = f"the weights of {name} in timm's or open_clip's layout"
    with loading_weights(weights, f"{section}.weights", expected):
        state = timm.models.load_state_dict(weights)
        if tower := {key: value for key, value in state.items() if key.startswith("visual.")}:
            _check_sizes(tower, model)
            return _filled(network, state_dict=tower)
        model.load_state_dict(state, strict=True)
    return model


def _filled(network: str, **weights: Any) -> Any:
    """timm renames weights that are in another library's layout, and then loads them strictly."""
    overlay = {"source": "", "file": None, "custom_load": False, **weights}
    return timm.create_model(network, pretrained=True, pretrained_cfg_overlay=overlay)


def _check_sizes(tower: Mapping[str, Tensor], model: Any) -> None:
    """timm would stretch the weights of another patch size or picture size until they fit."""
    found, wanted = (Counter(value.numel() for value in own.values()) for own in (tower, model.state_dict()))
    if found - wanted:
        raise ValueError("its image tower has other sizes than the network")


class _Undrawn(TorchFunctionMode):
    """Zeros for a new network's random weights, which take longer to draw than the trained ones to load."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func in (Tensor.uniform_, Tensor.erfinv_, torch.nn.init.kaiming_uniform_):
            tensor = args[0] if args else kwargs["tensor"]
            if isinstance(tensor, torch.nn.Parameter):
                return torch.nn.init.zeros_(tensor)
        return func(*args, **kwargs or {})


class Embedder:
    def __init__(self, settings: Appearance) -> None:
        self._device, self._projects = device_for(settings.precision), settings.backend == "clip"
        self._precision = settings.precision
        with _Undrawn():
            self._model = create(settings.model, settings.weights, "appearance", self._projects).eval()
        if settings.precision == "int8":
            with naming(settings.model, "appearance.precision"):
                round_linears(self._model)
        self._model.to(self._device, memory_format=torch.channels_last)
        self._preprocessing = timm.data.resolve_model_data_config(self._model)
        if self._projects:  # CLIP keeps the whole short side; some of timm's records cut a tenth
            self._preprocessing["crop_pct"] = 1.0
        # Of timm's steps, the last makes a tensor. v2 scales bytes faster than Pillow, and as it does.
        steps = timm.data.create_transform(**self._preprocessing, normalize=False).transforms[:-1]
        self._on_picture = Compose([step for step in steps if not isinstance(step, Resize | CenterCrop)])
        self._on_batch = Compose(
            [v2.Resize(step.size, step.interpolation) for step in steps if isinstance(step, Resize)]
            + [step for step in steps if isinstance(step, CenterCrop)]
        )

    def __call__(self, pictures: Sequence[Image.Image]) -> NDArray[np.float32]:
        return self.network(self.prepare(pictures)).cpu().numpy()

    def prepare(self, pictures: Sequence[Image.Image]) -> Tensor:
        """The pictures have one size."""
        pixels = torch.from_numpy(np.stack([self._on_picture(picture) for picture in pictures]))
        pixels = self._on_batch(pixels.movedim(-1, 1)).movedim(1, -1).contiguous().to(self._device)
        return normalise(pixels, self._preprocessing["mean"], self._preprocessing["std"]).movedim(-1, 1)

    @torch.inference_mode()
    def network(self, batch: Tensor) -> Tensor:
        with at_precision(self._precision):
            features = self._model.forward_features(batch)
            return self._model.forward_head(features, pre_logits=not self._projects).float()


def load(settings: Appearance) -> Embedder:
    return Embedder(settings)


def _network_name(model: str, section: str, weights: str | None = None) -> str:
    """What timm builds the network from, without asking the hub."""
    source, name, _ = parts = timm_name(model)
    if source == "local-dir":
        return f"local-dir:{name}"
    published = name.endswith(".openai") and not weights
    if (quick := _with_quick_gelu(parts)) and (published or (not source and name != model)):
        return quick
    if quick:  # features and tuned weights have been stored under such names, with the network that they say
        log.warning(
            "%s was trained with QuickGELU, and runs with GELU under this name. Set `%s.model` to %s.",
            *(model, section, quick),
        )
    return f"local-dir:{fetch(CONFIG_OF + model, section)[0].parent}" if source else name


def _clip_name(model: str) -> str:
    parts = timm_name(model)
    name = parts.name.removeprefix("timm/")
    if "/" in name or not timm.is_model(name) or "_clip_" not in name or "." not in name or "_ft_" in name:
        raise KgcapError(
            f"{model!r} is not timm's name of a CLIP image encoder with its projection. "
            "Set `appearance.model` to one, such as vit_base_patch32_clip_224.openai, "
            "or `appearance.backend` to timm."
        )
    return _with_quick_gelu(parts) or name


def _with_quick_gelu(parts: TimmName) -> str | None:
    """timm gives weights trained with QuickGELU that activation only under a second name."""
    quick = parts.name.removeprefix("timm/").replace("_clip_", "_clip_quickgelu_")
    return quick if "_clip_" in quick and quick in timm.list_pretrained() else None
