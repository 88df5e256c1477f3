"""Print a config with its bases merged and the overrides applied."""

from vtspot.cli.tools import build_config_parser, read_config, run_tool


def main() -> None:
    print(read_config(build_config_parser(__doc__).parse_args()).pretty_text)


if __name__ == "__main__":
    run_tool(main)
