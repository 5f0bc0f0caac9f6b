"""One optimisation step, and all the state that a resumed run needs."""

import copy
import warnings
from collections import defaultdict
from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any, Generic, TypeVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from kgcap.config.schema import Training
from kgcap.errors import KgcapError
from kgcap.models.interface import Captions, Group, Share, Trainable
from kgcap.store.model import not_finite
from kgcap.training import distributed

Model = TypeVar("Model", bound=Trainable[Any])


def rate_factor(step: int, steps: int, warmup: float) -> float:
    """Linear warm-up, then linear decay. No step is wasted at a rate of zero."""
    rising = round(warmup * steps)
    return (step + 1) / rising if step < rising else (steps - step) / (steps - rising)


class _Loss(nn.Module):
    """DistributedDataParallel follows `forward` alone."""

    def __init__(self, model: Trainable[Any]) -> None:
        super().__init__()
        self.model = model

    def forward(self, context: Any, captions: Captions, share: Share) -> Tensor:
        return self.model.loss(context, captions, share)


class Trainer(Generic[Model]):
    """Trains `model`, and keeps `average`, the moving average of it that is evaluated."""

    def __init__(self, model: Model, settings: Training, steps: int, device: torch.device) -> None:
        self.settings, self.steps, self.device = settings, steps, device
        self.model = model.to(device).train()
        self.average = copy.deepcopy(self.model).eval().requires_grad_(False)
        tuned = [name for name, weight in self.model.named_parameters() if weight.requires_grad]
        self._weights: list[Tensor] = [self.model.get_parameter(name) for name in tuned]
        self._averaged: list[Tensor] = [self.average.get_parameter(name) for name in tuned]
        self._loss: Any = _Loss(self.model)
        if distributed.size() > 1:
            # No buffer changes in training. Only the newest PyTorch has another name for that option.
            with warnings.catch_warnings(action="ignore", category=FutureWarning):
                self._loss = DistributedDataParallel(
                    self._loss, find_unused_parameters=True, broadcast_buffers=False
                )
        self.step = 0
        kinds: dict[Group, list[Tensor]] = defaultdict(list)
        for name, weight in model.named_parameters():
            kinds[model.optimiser_group(name, weight, settings)].append(weight)
        groups = [
            {
                "params": weights,
                "weight_decay": settings.weight_decay * group.decays,
                "peak": settings.learning_rate * group.rate,
            }
            for group, weights in kinds.items()
        ]
        self.optimizer = torch.optim.AdamW(groups, fused=True)
        self.precision = torch.float32
        if device.type == "cuda" and settings.mixed_precision:
            self.precision = torch.bfloat16 if torch.cuda.is_bf16_supported(False) else torch.float16
        self.scaler = torch.amp.GradScaler(device.type, enabled=self.precision == torch.float16)

    def learn(self, parts: Sequence[tuple[Any, Captions]], stand_in: bool = False) -> float:
        """One step on contexts with their captions. The gradients of all parts of all processes add up.

        A process that has no share of the step must still take part, with a `stand_in` that counts nothing.
        """
        # Dropout is seeded by the step, so no generator's state has to be saved.
        seeds = np.random.SeedSequence([self.settings.seed, self.step]).generate_state(distributed.size())
        torch.manual_seed(int(seeds[distributed.rank()]))
        for group in self.optimizer.param_groups:
            group["lr"] = group["peak"] * rate_factor(self.step, self.steps, self.settings.warmup)
        self.optimizer.zero_grad()
        counts = np.array(
            [[captions.has_target().sum(), captions.counts().sum()] for _, captions in parts]
        ) * (not stand_in)
        shares = (counts / distributed.add_up(counts.sum(axis=0).tolist())).tolist()
        own = torch.zeros((), device=self.device)
        for number, ((context, captions), share) in enumerate(zip(parts, shares, strict=True), start=1):
            with self._loss.no_sync() if distributed.size() > 1 and number < len(parts) else nullcontext():
                with torch.autocast(
                    self.device.type, self.precision, enabled=self.precision != torch.float32
                ):
                    part = self._loss(context.to(self.device), captions.to(self.device), Share(*share))
                self.scaler.scale(part * distributed.size()).backward()  # PyTorch averages over processes
            own += part.detach()
        self.scaler.unscale_(self.optimizer)
        torch.nn.utils.clip_grad_norm_(self._weights, self.settings.gradient_norm, foreach=True)
        self.scaler.step(self.optimizer)
        self.scaler.update()

        decay = min(self.settings.average_decay, (1 + self.step) / (10 + self.step))
        with torch.no_grad():
            torch._foreach_lerp_(self._averaged, self._weights, 1 - decay)
        self.step += 1
        (loss,) = distributed.add_up([own.item()])
        if not np.isfinite(loss):
            raise KgcapError(f"The loss is {loss} at step {self.step}. Lower `training.learning_rate`.")
        return loss

    @property
    def rate(self) -> float:
        """The learning rate of the last step."""
        return self.settings.learning_rate * rate_factor(self.step - 1, self.steps, self.settings.warmup)

    def check_weights(self) -> None:
        """A step's loss is from before its update, so it cannot tell of the last one."""
        if name := not_finite(self.average.state_dict()):
            raise KgcapError(f"{name} is not finite after step {self.step}. Lower `training.learning_rate`.")

    def state_dict(self) -> dict[str, Any]:
        return {"step": self.step, **{name: part.state_dict() for name, part in self._parts().items()}}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.step = state["step"]
        for name, part in self._parts().items():
            if state[name]:  # a scaler that was off has no state
                part.load_state_dict(state[name])

    def _parts(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("model", "average", "optimizer", "scaler")}
