"""Convert a checkpoint of TransDETR's or TESTR's authors into weights for a config."""

from pathlib import Path

from vtspot.cli.tools import build_config_parser, read_config, run_tool
from vtspot.errors import UsageError


def main() -> None:
    parser = build_config_parser(__doc__)
    parser.add_argument("checkpoint", type=Path, help="the authors' .pth file")
    parser.add_argument("out", type=Path, help="the .safetensors file to write")
    args = parser.parse_args()
    if args.out.suffix.lower() != ".safetensors":
        raise UsageError(f"{args.out} must end in .safetensors")
    if args.out.resolve() == args.checkpoint.resolve():
        raise UsageError("the output would replace the checkpoint")
    config = read_config(args)

    from vtspot.engine import read_checkpoint, write_weights
    from vtspot.models.converters import convert_checkpoint
    from vtspot.registry import MODELS

    checkpoint = read_checkpoint(args.checkpoint)
    model = MODELS.build(config.model)
    write_weights(convert_checkpoint(checkpoint, model, args.checkpoint), args.out)
    print(f"Wrote {args.out}")


if __name__ == "__main__":
    run_tool(main)
