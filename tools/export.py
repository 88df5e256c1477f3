"""Export a trained model for the light install, or save its weights alone."""

from pathlib import Path

from vtspot.cli.tools import build_config_parser, read_config, run_tool
from vtspot.errors import InputError, UsageError


def compress_graphs(directory: Path, checkpoint: Path) -> None:
    """Store the graphs' weights in 16 bits, or refer to a `checkpoint` in `directory` for them."""
    from vtspot.engine.graph_weights import compress_graph

    is_shared = checkpoint in directory.glob("*.safetensors")
    for path in directory.glob("*.onnx"):
        compress_graph(path, checkpoint if is_shared else None)


def main() -> None:
    parser = build_config_parser(__doc__)
    parser.add_argument("checkpoint")
    parser.add_argument("out", type=Path, help="a directory for ONNX graphs, or a safetensors file")
    parser.add_argument("--half", action="store_true", help="store the weights in 16 bits")
    args = parser.parse_args()
    config = read_config(args)
    is_state_dict = args.out.suffix.lower() == ".safetensors"
    if args.out.resolve() == Path(args.checkpoint).resolve():
        raise UsageError("the output would replace the checkpoint")

    from vtspot.engine import load_model, write_weights

    model = load_model(config, args.checkpoint)
    if is_state_dict:
        write_weights(model.state_dict(), args.out, half=args.half)
    elif not hasattr(model, "export"):
        raise UsageError(f"{type(model).__name__} has no export method; save it as .safetensors")
    else:
        try:
            args.out.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(args.out, f"cannot be written: {error.strerror}") from error
        model.export(args.out)
        if args.half:
            compress_graphs(args.out.resolve(), Path(args.checkpoint).resolve())
    print(f"Wrote {args.out}")


if __name__ == "__main__":
    run_tool(main)
