import torch
from mmocr.models.textdet.postprocessors import FCEPostprocessor
from mmocr.structures import TextDetDataSample


def test_fcenet_returns_quadrilaterals():
    postprocessor = FCEPostprocessor(1, 20, scales=[8], text_repr_type="quad")
    # Everywhere text, with the Fourier coefficients of a circle.
    logits = torch.tensor([-9.0, 9, -9, 9]).view(4, 1, 1).expand(4, 4, 4)
    coefficients = torch.tensor([0.0, 0, 3, 0, 0, 0]).view(6, 1, 1).expand(6, 4, 4)
    maps = [dict(cls_res=logits, reg_res=coefficients)]
    polygons = postprocessor.get_text_instances(maps, TextDetDataSample()).pred_instances.polygons
    assert {len(polygon) for polygon in polygons} == {8}
