"""Check what is installed and what works, and print how to fix the rest."""

import argparse

from .terminal import escape_controls, out


def add_arguments(parser: argparse.ArgumentParser) -> None:
    pass


def run(args: argparse.Namespace) -> int:
    from vtspot.apis.diagnosis import run_checks

    exit_status = 0
    for check in run_checks():
        if check.passed:
            state = "ok"
        elif check.required:
            state, exit_status = "BROKEN", 1
        else:
            state = "missing"
        out.print(f"{state:8}{check.component:16}{escape_controls(check.detail)}")
        if not check.passed:
            out.print(f"{'':24}{check.remedy}", style="bold")
    return exit_status
