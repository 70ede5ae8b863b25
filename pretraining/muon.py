"""Muon, an optimiser that evens out each update over a matrix's directions (Jordan et al., 2024).

torch has one, but it works in bfloat16, which is many times slower on a processor without it.
"""

import torch

_MOMENTUM = 0.95
# Repeating this odd polynomial takes every singular value to about 1.
_LINEAR, _CUBIC, _QUINTIC, _REPEATS = 3.4445, -4.7750, 2.0315, 5


class Muon(torch.optim.Optimizer):
    def __init__(self, matrices: list[torch.Tensor], weight_decay: float) -> None:
        super().__init__(matrices, {"lr": 0.0, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self) -> None:
        (group,) = self.param_groups
        for matrix in group["params"]:
            mean = self.state[matrix].setdefault("mean", torch.zeros_like(matrix))
            update = _evened(matrix.grad.lerp(mean.lerp_(matrix.grad, 1 - _MOMENTUM), _MOMENTUM))
            matrix.mul_(1 - group["lr"] * group["weight_decay"])
            # At this size a step is about as long as Adam's, so the two can share a learning rate.
            matrix.sub_(update, alpha=group["lr"] * 0.2 * max(matrix.shape) ** 0.5)


def _evened(update: torch.Tensor) -> torch.Tensor:
    if update.shape[0] > update.shape[1]:
        return _evened(update.T).T
    update = update / (update.norm() + 1e-7)
    for _ in range(_REPEATS):
        square = update @ update.T
        update = torch.addmm(
            update, torch.addmm(square, square, square, beta=_CUBIC, alpha=_QUINTIC), update, beta=_LINEAR
        )
    return update
