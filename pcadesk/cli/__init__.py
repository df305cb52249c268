"""The command line: the same pipeline as the window, without Qt."""

import io
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

from pcadesk.cli.arguments import build_parser, list_changes, select_edits
from pcadesk.cli.commands import apply_model, run_analysis
from pcadesk.cli.terminal import print_message, print_text, show_progress
from pcadesk.core.data.storage import memory_budget
from pcadesk.core.messages import InputError
from pcadesk.io.directory import expand_wildcards
from pcadesk.model.document import Document


def main(argv: list[str]) -> int:
    """Run the command in `argv`, and return the exit status."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Redirected output on Windows would have a code page that lacks signs such as −.
            stream.reconfigure(encoding=stream.encoding if stream.isatty() else "utf-8", errors="replace")
    command, document = "", Document()
    try:
        arguments = build_parser().parse_args(argv)
        arguments.files = expand_wildcards(arguments.files)
        command, document = arguments.command, document.apply(*list_changes(arguments))
        memory_budget.limit = arguments.memory
        with show_progress(), _raise_on_termination():
            summary, diagnostics, document = (run_analysis if command == "run" else apply_model)(arguments)
    except InputError as error:
        print_message(str(error), select_edits(command, error.edits), document)
        return 1
    except MemoryError:
        print_message("There is not enough memory for this table.")
        return 1
    except KeyboardInterrupt as interrupt:
        print_message("Cancelled. Nothing was written.")
        return 128 + (interrupt.args[0] if interrupt.args else signal.SIGINT)
    for diagnostic in diagnostics:
        print_message(f"Note: {diagnostic.text}", select_edits(command, [diagnostic.edit]), document)
    print_text(f"{summary}\nWritten to {arguments.out}", sys.stdout)
    return 0


@contextmanager
def _raise_on_termination() -> Iterator[None]:
    """Raise KeyboardInterrupt on SIGTERM, so that the stack unwinds and the temporary files are removed."""

    def raise_interrupt(signal_number: int, _: object) -> NoReturn:
        raise KeyboardInterrupt(signal_number)

    previous_handler = signal.signal(signal.SIGTERM, raise_interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous_handler)
