"""The checkpoints of TransDETR's authors."""

from collections.abc import Mapping

from torch import Tensor, nn

from .renaming import NECK_AND_ENCODER, Rule, map_attention, map_ffn, map_norms, rename_keys

LAYER, TARGET_LAYER = r"transformer\.decoder\.layers\.(\d+)", r"decoder.layers.\1"
RULES: list[Rule] = [
    (r"backbone\.0\.body\.", "backbone."),
    *NECK_AND_ENCODER,
    (r"query_embed\.weight", "decoder.empty_queries"),
    (r"transformer\.reference_points\.", "decoder.reference_points.layers.0."),
    map_attention(rf"{LAYER}\.self_attn", f"{TARGET_LAYER}.self_attn"),
    (rf"{LAYER}\.cross_attn\.", f"{TARGET_LAYER}.cross_attn."),
    *map_ffn(rf"{LAYER}\.linear1", rf"{LAYER}\.linear2", f"{TARGET_LAYER}.ffn"),
    *map_norms(LAYER, ["norm2", "norm1", "norm3"], TARGET_LAYER),
    (r"class_embed\.(\d+)\.", r"decoder.score_heads.\1.layers.0."),
    (r"rotate_embed\.(\d+)\.", r"decoder.angle_heads.\1.layers.0."),
    (r"(transformer\.decoder\.)?bbox_embed\.", "decoder.box_heads."),
    map_attention(r"track_embed\.self_attn", "interaction.self_attn"),
    *map_ffn(r"track_embed\.linear1", r"track_embed\.linear2", "interaction.ffn"),
    *map_ffn(r"track_embed\.linear_pos1", r"track_embed\.linear_pos2", "interaction.position_ffn"),
    *map_ffn(r"track_embed\.linear_feat1", r"track_embed\.linear_feat2", "interaction.content_ffn"),
    *map_norms("track_embed", ["norm1", "norm2", "norm_pos", "norm_feat"], "interaction"),
    (r"memory_bank\.save_proj\.", "memory_bank.store."),
    map_attention(r"memory_bank\.temporal_attn", "memory_bank.attention"),
    *map_ffn(r"memory_bank\.temporal_fc1", r"memory_bank\.temporal_fc2", "memory_bank.ffn"),
    *map_norms("memory_bank", ["temporal_norm1", "temporal_norm2"], "memory_bank"),
    *((rf"reduce_layer{i + 1}\.conv\.", f"recognizer.reduce.{i}.0.") for i in range(4)),
    *((rf"reduce_layer{i + 1}\.bn\.", f"recognizer.reduce.{i}.1.") for i in range(4)),
    (r"conv\.", "recognizer.fuse.0."),
    (r"bn\.", "recognizer.fuse.1."),
    (r"rec_head\.convs\.convs\.0\.", "recognizer.decoder.halve."),
    (r"rec_head\.convs\.convs\.1\.", "recognizer.decoder.collapse."),
    (r"rec_head\.rnn\.", "recognizer.decoder.lstm."),
    (r"rec_head\.clf\.", "recognizer.decoder.classifier."),
    (rf"{LAYER}\.(update_attn|norm4)\.|track_embed\.norm3\.|memory_bank\.track_cls\.", None),
]


def convert_weights(
    weights: Mapping[str, Tensor], model: nn.Module, path: object
) -> dict[str, Tensor]:
    converted = rename_keys(weights, RULES, model, path)
    # Their angles run anticlockwise, and an angle is an odd function of its logit.
    return {name: -value if ".angle_heads." in name else value for name, value in converted.items()}
