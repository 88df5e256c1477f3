"""The checkpoints of TESTR's authors."""

from collections.abc import Mapping

from torch import Tensor, nn

from .renaming import NECK_AND_ENCODER, Rule, map_attention, map_ffn, map_norms, rename_keys

RESNET = r"backbone\.0\.backbone"
LAYER = r"transformer\.decoder\.layers\.(\d+)"


def _map_stage(number: int) -> list[Rule]:
    """From Detectron2's names to torchvision's."""
    block, target = rf"{RESNET}\.res{number + 1}\.(\d+)", rf"backbone.layer{number}.\1"
    return [
        (rf"{block}\.conv(\d)\.norm\.", rf"{target}.bn\2."),
        (rf"{block}\.shortcut\.norm\.", f"{target}.downsample.1."),
        (rf"{block}\.shortcut\.", f"{target}.downsample.0."),
        (rf"{block}\.", f"{target}."),
    ]


def _map_decoder(suffix: str, layers: str) -> list[Rule]:
    target = rf"decoder.{layers}.\1"
    norm_names = [name + suffix for name in ("norm_intra", "norm_inter", "norm_cross", "norm3")]
    return [
        map_attention(rf"{LAYER}\.attn_intra{suffix}", f"{target}.intra_attn"),
        map_attention(rf"{LAYER}\.attn_inter{suffix}", f"{target}.inter_attn"),
        (rf"{LAYER}\.attn_cross{suffix}\.", f"{target}.cross_attn."),
        *map_ffn(rf"{LAYER}\.linear1{suffix}", rf"{LAYER}\.linear2{suffix}", f"{target}.ffn"),
        *map_norms(LAYER, norm_names, target),
    ]


RULES: list[Rule] = [
    (rf"{RESNET}\.stem\.conv1\.norm\.", "backbone.bn1."),
    (rf"{RESNET}\.stem\.", "backbone."),
    *(rule for number in range(1, 5) for rule in _map_stage(number)),
    *NECK_AND_ENCODER,
    (r"transformer\.enc_output\.", "guidance.project.0."),
    (r"transformer\.enc_output_norm\.", "guidance.project.1."),
    (r"transformer\.pos_trans\.", "guidance.box_encoder.0."),
    (r"transformer\.pos_trans_norm\.", "guidance.box_encoder.1."),
    (r"(bbox_class|transformer\.bbox_class_embed)\.", "guidance.score_head.layers.0."),
    (r"(bbox_coord|transformer\.bbox_embed)\.", "guidance.box_head."),
    *_map_decoder("", "point_layers"),
    *_map_decoder("_text", "char_layers"),
    (r"ctrl_point_embed\.weight", "decoder.point_embed"),
    (r"text_embed\.weight", "decoder.char_embed"),
    (r"ctrl_point_class\.\d+\.", "decoder.score_head.layers.0."),
    (r"ctrl_point_coord\.\d+\.", "decoder.point_head."),
    (r"text_class\.", "decoder.classifier."),
    (r"text_pos_embed\.inv_freq", None),
]


def convert_weights(
    weights: Mapping[str, Tensor], model: nn.Module, path: object
) -> dict[str, Tensor]:
    unprefixed = {name.removeprefix("testr."): tensor for name, tensor in weights.items()}
    return rename_keys(unprefixed, RULES, model, path)
