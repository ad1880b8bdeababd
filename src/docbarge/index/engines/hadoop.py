"""The Hadoop engine: a streaming job, launched through mrjob."""

import shlex
import sys
from collections.abc import Sequence
from dataclasses import dataclass

from docbarge import PYTHON_TOO_OLD
from docbarge.arguments import as_list
from docbarge.elastic.server import Server
from docbarge.errors import UsageError
from docbarge.index.engines import credentials
from docbarge.index.engines.engine import SendRequest
from docbarge.index.engines.handover import IndexingProgress, hand_over
from docbarge.index.engines.mapper import TaskExit
from docbarge.index.engines.preflight import check_privileges
from docbarge.report import JobReport
from docbarge.storage.store import Store
from docbarge.submit.bundle import BUNDLE, make_bundle
from docbarge.submit.process import without_credentials
from docbarge.submit.staging import cluster_home, staging, uri
from docbarge.submit.watch import Launch, run_job
from docbarge.submit.yarn import Yarn, hadoop_program

_NAME_ONE = "Name one of 3.11 or later with --python-bin."
_BY_EXIT_CODE = {
    PYTHON_TOO_OLD: f"the nodes' Python is too old. {_NAME_ONE}",
    TaskExit.DENIED: "Elasticsearch refused the tasks' credentials or privileges.",
    TaskExit.UNTRUSTED: "the nodes do not trust Elasticsearch's certificate. Set DOCBARGE_ES_CA_CERT.",
    TaskExit.BLOCKED: "Elasticsearch has blocked writes. Its disk may be full.",
    TaskExit.REFUSED: "Elasticsearch refused the tasks' requests. The index may have been deleted or closed.",
    TaskExit.UNREACHABLE: "the nodes cannot reach Elasticsearch, or it stays overloaded. Check its URL.",
}
_TASK_CAUSES = [(rf"subprocess failed with code {code:d}\b", cause) for code, cause in _BY_EXIT_CODE.items()]
_CAUSES = (
    (r'Cannot run program "(.*?)"', rf"the nodes cannot run the Python \1. {_NAME_ONE}"),
    (r"no Hadoop streaming jar", "there is no streaming jar. Add: -- --hadoop-streaming-jar FILE"),
    (r"(?:Error [Ll]aunching job :|Job failed with state \w+ due to:|: error:) (.+)", r"\1"),
    (r"\bError: (.+)", r"\1"),
)


@dataclass(frozen=True)
class HadoopEngine:
    python_bin: str | None = None  # on the nodes; by default python3
    arguments: Sequence[str] = ()  # for mrjob
    webhdfs: str | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "arguments", as_list("arguments", self.arguments))

    def check(self, server: Server, index: str) -> None:
        if not hadoop_program("hadoop") and "--hadoop-bin" not in " ".join(self.arguments):
            raise UsageError(
                "there is no `hadoop` command. Put it on the PATH or set HADOOP_HOME; for the sandbox, run "
                '`docbarge cluster start --hadoop` and `eval "$(docbarge cluster env)"`.'
            )
        check_privileges(server, index)

    def send(self, work: SendRequest) -> JobReport:
        environment = without_credentials()
        with (
            staging(work.reporter, cluster_home(work.records, self.webhdfs)) as staged,
            staging(work.reporter) as here,
        ):
            command = [sys.executable, "-P", "-m", "docbarge.index.engines.mrjob_script", "-r", "hadoop"]
            command += stage_job(staged, here, work.server, work.destination.max_writers)
            # Each of mrjob's own checks and clean-ups would start a JVM.
            command += [
                "--no-check-input-paths",
                "--no-cat-output",
                "--no-read-logs",
                "--cleanup",
                "LOCAL_TMP",
            ]
            command += ["--python-bin", shlex.quote(self.python_bin)] if self.python_bin else []
            command += ["--index", work.destination.index, *self.arguments, *hand_over(work, staged)]
            yarn = Yarn([hadoop_program("yarn") or "yarn"], environment)
            return run_job(
                Launch("Hadoop", command, environment, yarn, _CAUSES, _TASK_CAUSES),
                IndexingProgress(work),
                work.reporter,
            )


def stage_job(staged: Store, here: Store, server: Server, max_writers: int) -> list[str]:
    """Writes the code to `staged` and the credentials to the local `here`. Returns mrjob's arguments."""
    if not staged.hadoop_uri():  # mrjob's local runners, which use this installation
        here.write_bytes(credentials.FILE, credentials.pack(server.target).encode())
        return ["--target", here.locate(credentials.FILE), "--no-bootstrap-mrjob"]
    here.write_bytes(credentials.FILE, credentials.as_hadoop_secrets(server.target).encode())
    staged.write_bytes(BUNDLE, make_bundle("mrjob", *server.packages))
    settings = {
        "mapreduce.job.name": "docbarge",
        "mapreduce.job.credentials.json": here.locate(credentials.FILE),
        "mapreduce.job.maps": max_writers,  # the minimum number of splits, even for a single file
        "mapreduce.job.running.map.limit": max_writers,
        "mapreduce.input.fileinputformat.split.minsize": 1 << 20,
        "mapreduce.input.linerecordreader.line.maxlength": 2**31 - 1,  # a longer line would be skipped
        "mapreduce.map.speculative": "false",
        "textinputformat.record.delimiter": "\n",  # by default a lone CR ends a line too
    }
    return [
        *("--target", credentials.IN_TOKENS, "--hadoop-tmp-dir", uri(staged)),
        *("--files", uri(staged, BUNDLE), "--cmdenv", f"PYTHONPATH={BUNDLE}", "--no-bootstrap-mrjob"),
        *(f"-D{name}={value}" for name, value in settings.items()),
    ]
