"""The `vtspot` command.

Each subcommand is a module here with ``add_arguments(parser)`` and ``run(args) -> int``. It
imports what is slow inside ``run``, so that `--help` answers at once.
"""

import argparse
import io
import sys
from collections.abc import Sequence
from importlib import import_module

from vtspot import __version__
from vtspot.errors import VtspotError
from vtspot.startup import INTERRUPTED_STATUS, restore_interrupt_handler

from .terminal import print_error

COMMANDS = ("spot", "redact", "export", "search", "eval", "convert", "synth", "models", "doctor")


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Not every terminal has every script.
    parser = argparse.ArgumentParser("vtspot", description="Find, follow and read text in video.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name in COMMANDS:
        module = import_module(f"{__name__}.{name}")
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    args = parser.parse_args(argv)
    try:
        restore_interrupt_handler()
        return args.run(args)
    except VtspotError as error:
        print_error(error)
        return error.exit_status
    except OSError as error:
        print_error(f"{error.filename}: {error.strerror}" if error.filename else error)
        return 1
    except KeyboardInterrupt:
        print_error("interrupted")
        return INTERRUPTED_STATUS
