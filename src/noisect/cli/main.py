"""The `noisect` command: picks a subcommand, and turns every ending into an exit code."""

import io
import os
import signal
import sys
from importlib import import_module
from types import FrameType
from typing import Any, NoReturn

import click

from noisect.errors import NoisectError

# Each is the function of that name in noisect.cli.<name>, which imports the heavy parts when run.
_COMMANDS = ["bisect", "which", "odd", "root", "locate", "plan", "report", "demo"]

ERROR = 2
INTERRUPTED = 130
CLOSED_PIPE = 128 + signal.SIGPIPE


class GuardedGroup(click.Group):
    """Gives every error its message and its exit code."""

    def invoke(self, ctx: click.Context) -> Any:
        # Left to Click or Python, each of these would exit with 1, which means "no culprit".
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit):
            raise
        except BrokenPipeError:
            _silence()
            sys.exit(CLOSED_PIPE)
        except KeyboardInterrupt as interruption:
            _leave(INTERRUPTED, "Interrupted.", *getattr(interruption, "__notes__", []))
        except NoisectError as error:
            _leave(ERROR, f"Error: {error}")
        except OSError as error:
            _leave(ERROR, f"Error: {error}. Put that right, then run the same command to go on.")
        except Exception:
            import traceback

            _leave(ERROR, f"{traceback.format_exc()}This is a bug in noisect. Please report it.")


class _Commands(GuardedGroup):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return _COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = getattr(import_module(f"noisect.cli.{cmd_name}"), cmd_name)
        return command


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="noisect")
def noisect() -> None:
    """Find the culprit when every test can lie.

    Exit codes: 0 found, 1 no culprit, 2 an error, 3 ambiguous or undecided, 130 interrupted.
    """


def main() -> None:
    launch(noisect, "noisect")


def launch(program: click.Group, name: str) -> None:
    stopping = False

    def interrupt(number: int, frame: FrameType | None) -> None:
        nonlocal stopping
        if not stopping:  # a second Ctrl-C must not break off the cleaning up
            stopping = True
            raise KeyboardInterrupt

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, interrupt)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # A commit's subject may be in any script.
    program(prog_name=name)


def _leave(code: int, *sentences: str) -> NoReturn:
    from noisect.display.text import printable

    try:
        click.echo(printable(" ".join(sentences)), err=True)
        print(end="", flush=True)  # What a full disk refused would fail again as Python exits.
    except OSError:
        _silence()
    sys.exit(code)


def _silence() -> None:
    """Keep Python from complaining when it flushes a stream that nobody reads."""
    nowhere = os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, sys.stdout.fileno())
    os.dup2(nowhere, sys.stderr.fileno())
