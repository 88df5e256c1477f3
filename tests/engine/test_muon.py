import pytest
import torch

from vtspot.engine.muon import ConvMuon, orthogonalize


@pytest.mark.parametrize("shape", [(16, 40), (40, 16)])
def test_singular_values_approach_one_and_singular_vectors_are_kept(shape):
    matrix = torch.randn(shape, generator=torch.Generator().manual_seed(0)) * 1e-3
    left, _, right = torch.linalg.svd(matrix, full_matrices=False)
    values = left.T @ orthogonalize(torch.stack([matrix, 50 - matrix]))[0] @ right.T
    assert (values - values.diag().diag()).abs().max() < 1e-3
    assert (values.diag() - 1).abs().max() < 0.35


def test_muon_learns_a_convolution_and_its_bias():
    torch.manual_seed(0)
    teacher, student = torch.nn.Conv2d(4, 16, 3), torch.nn.Conv2d(4, 16, 3)
    student.to(memory_format=torch.channels_last)
    optimizer, images = ConvMuon(student.parameters(), lr=0.01), torch.randn(8, 4, 8, 8)
    for _ in range(120):
        optimizer.zero_grad()
        (student(images) - teacher(images).detach()).square().mean().backward()
        optimizer.step()
    assert (student.weight - teacher.weight).abs().mean() < 0.01
    assert (student.bias - teacher.bias).abs().mean() < 0.01
