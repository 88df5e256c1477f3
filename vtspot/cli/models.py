"""List the models that --model takes."""

import argparse
import ast

from .terminal import out


def add_arguments(parser: argparse.ArgumentParser) -> None:
    pass


def run(args: argparse.Namespace) -> int:
    from vtspot.apis.zoo import find_model_configs

    configs = find_model_configs()
    width = max(map(len, configs))
    for name, path in configs.items():
        description = ast.get_docstring(ast.parse(path.read_bytes())) or ""
        out.print(f"{name:{width}}  {description.partition('\n')[0]}")
    out.print(
        "\nbuiltin and ppocr run as they are, and the nano models with the train extra. The others "
        "need that\nextra too, or are an export of a model that does, and take --weights."
    )
    return 0
