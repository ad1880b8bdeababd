"""The entry point, and the one place where an error becomes a message and an exit code."""

import gc
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from itertools import takewhile
from typing import NoReturn

INTERRUPTED = 130
PIPE_CLOSED = 141
# Rows and tasks come by the thousand and form no cycles, so the default of 700 mostly wastes time.
_OBJECTS_BETWEEN_COLLECTIONS = 20_000


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    # Treat these signals like Ctrl-C, so that they also stop the workers and any job, and remove staged
    # credentials. A signal that is already ignored, as under nohup, stays ignored.
    for ending in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(ending) != signal.SIG_IGN:
            signal.signal(ending, signal.default_int_handler)
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        code = _run(list(sys.argv[1:] if arguments is None else arguments))
        sys.stdout.flush()
    except KeyboardInterrupt:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        with suppress(OSError):
            sys.stderr.write("\nInterrupted. The same command finishes the job.\n")
            sys.stderr.flush()
        os._exit(INTERRUPTED)  # without waiting for a thread that is stuck on a share or a socket
    except BrokenPipeError:
        os._exit(PIPE_CLOSED)
    gc.freeze()  # or Python would search every module for cycles before it exits
    sys.exit(code)


def _run(arguments: list[str]) -> int:
    # These are imported here, so that Ctrl-C during the imports prints no traceback.
    import sqlite3
    import tempfile
    import traceback

    import click

    from docbarge.cli.commands import docbarge
    from docbarge.cli.options import AS_JSON
    from docbarge.cli.output import complain, show_json
    from docbarge.errors import DocbargeError

    # A configuration file can ask for JSON too, but a mistake may stop the parsing before either is seen.
    asked = {AS_JSON: "--json" in takewhile("--".__ne__, arguments)}

    def fail(message: str, code: int = DocbargeError.exit_code, *, is_shown: bool = False) -> int:
        if not is_shown:
            complain(message)
        if asked[AS_JSON]:
            with suppress(OSError):
                show_json({"error": message, "exit_code": code})
        return code

    try:
        # Click's own main() would turn Ctrl-C and a closed pipe into exit code 1.
        with docbarge.make_context("docbarge", arguments) as context:
            context.meta.update(asked)
            asked = context.meta
            return int(docbarge.invoke(context) or 0)
    except click.exceptions.Exit as done:
        return done.exit_code
    except click.ClickException as error:
        error.show()
        return fail(error.format_message(), error.exit_code, is_shown=True)
    except DocbargeError as error:
        return fail(str(error), error.exit_code)
    except KeyboardInterrupt:
        fail("interrupted", INTERRUPTED, is_shown=True)
        raise
    except BrokenPipeError:
        raise
    except OSError as error:
        where = error.filename or f"the output, or scratch space in {tempfile.gettempdir()} (see TMPDIR)"
        return fail(
            f"cannot use {where}: {error.strerror or error}. Fix that, and run the same command again."
        )
    except sqlite3.OperationalError as error:
        return fail(f"cannot use scratch space: {error}. Set TMPDIR to a folder with room, and run again.")
    except Exception:  # Python's own exit code, 1, would say that the run was finished
        traceback.print_exc()
        return fail("this is a fault in docbarge. Please report it, with the lines above.")
