"""Muon (Jordan et al., 2024), for convolutions and for CPUs, which torch's own does not serve."""

from collections import defaultdict
from collections.abc import Iterable

import torch

from vtspot.registry import OPTIMIZERS

# A matrix thinner than this, such as a depthwise filter bank, is updated by Adam.
MIN_SIDE = 16


@OPTIMIZERS.register_module()
class ConvMuon(torch.optim.Optimizer):
    """Moves each weight matrix by its orthogonalized momentum, and all else by Adam.

    The updates are scaled to the size of Adam's, so one learning rate serves both. Only the
    matrices decay.
    """

    def __init__(
        self, params: Iterable, lr: float, weight_decay: float = 0.1, momentum: float = 0.92
    ) -> None:
        super().__init__(params, {"lr": lr, "weight_decay": weight_decay, "momentum": momentum})

    @torch.no_grad()
    def step(self) -> None:
        """Update weights of one shape together: kernel launches dominate on a GPU."""
        for group in self.param_groups:
            by_shape = defaultdict(list)
            for weight in group["params"]:
                if weight.grad is None:
                    continue
                state = self.state[weight]
                if not state:
                    state.update(steps=0, mean=torch.zeros_like(weight))
                state["steps"] += 1
                is_matrix = weight.ndim > 1 and min(len(weight), weight[0].numel()) >= MIN_SIDE
                by_shape[weight.shape if is_matrix else None].append(weight)
            for shape, weights in by_shape.items():
                means = [self.state[weight]["mean"] for weight in weights]
                gradients = [weight.grad for weight in weights]
                torch._foreach_lerp_(means, gradients, 1 - group["momentum"])
                update = self._update_muon if shape else self._update_adam
                update(group, weights, gradients, means)

    def _update_muon(self, group: dict, weights: list, gradients: list, means: list) -> None:
        nesterov = torch.stack(gradients).lerp_(torch.stack(means), group["momentum"]).flatten(2)
        updates = orthogonalize(nesterov).view(-1, *weights[0].shape).unbind()
        rate = group["lr"] * 0.2 * max(nesterov.shape[1:]) ** 0.5
        torch._foreach_mul_(weights, 1 - group["lr"] * group["weight_decay"])
        torch._foreach_add_(weights, updates, alpha=-rate)

    def _update_adam(self, group: dict, weights: list, gradients: list, means: list) -> None:
        states, latest = [self.state[w] for w in weights], torch._foreach_mul(gradients, gradients)
        squares = [state.setdefault("square", square) for state, square in zip(states, latest)]
        torch._foreach_lerp_(squares, latest, 0.01)
        roots = torch._foreach_sqrt(squares)
        torch._foreach_add_(roots, 1e-8)
        rates = [-group["lr"] / (1 - group["momentum"] ** state["steps"]) for state in states]
        torch._foreach_addcdiv_(weights, means, roots, rates)


def orthogonalize(matrices: torch.Tensor) -> torch.Tensor:
    """Bring all singular values of matrices (N, R, C) near 1, by five Newton-Schulz steps."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalize(matrices.mT).mT.contiguous()
    matrices = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)
    for _ in range(5):
        gram = matrices @ matrices.mT
        polynomial = torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
        matrices = torch.baddbmm(matrices, polynomial, matrices, beta=3.4445)
    return matrices
