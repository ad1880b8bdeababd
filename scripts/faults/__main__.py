import argparse
import random
import signal
import sys
from collections.abc import Iterator
from functools import partial

from scripts.benchmark.measure import own_sandbox
from scripts.faults import kills, servers, storage
from scripts.faults.archive import Archive
from scripts.faults.findings import Finding, report
from scripts.faults.load import Bench
from scripts.faults.mixed import MixedArchive
from tests import s3
from tests.servers import PRODUCTS

# A bulk holds 2,000 documents, so a fault after the first one finds more to come.
_SEVERAL_BULKS = 6100
_LEAST_KILLS = 2 * len(kills.Phase) + 1


def inflict(bench: Bench, rng: random.Random, count: int) -> Iterator[Finding]:
    def archive(name: str, files: int = 120) -> Archive:
        return Archive(bench.scratch / name, files, rng)

    on_disk, in_hdfs, long = (
        MixedArchive(bench.scratch / name, 120, rng) for name in ("local", "hdfs", "long")
    )
    long_count, hdfs_count = max(1, count // 25), max(len(kills.Phase), count // 10)
    yield from kills.series(bench.load(on_disk), rng, count - long_count - hdfs_count)
    yield kills.after_checkpoint(bench.load(long), long, rng, long_count)
    yield from kills.series(bench.load_in_hdfs(in_hdfs), rng, hdfs_count)
    yield storage.restart_datanode(bench.load_in_hdfs(archive("datanode", 600)))
    yield storage.fill_disk(bench, archive("full"))
    large = archive("large", _SEVERAL_BULKS)
    # Starts are slow, so the restart also sets the node up for the storm.
    yield servers.restart(bench.load(large), servers.TINY_WRITE_QUEUE)
    yield servers.storm(bench.load(archive("storm", 600)))
    yield servers.kill_one_of_three(bench.load(large))


def kill_elsewhere(bench: Bench, rng: random.Random, count: int, service: str) -> Iterator[Finding]:
    """Kills runs whose records are on an S3 server, or whose index is on another kind of server."""
    archive = MixedArchive(bench.scratch / "archive", 120, rng)
    if service in s3.KINDS:
        with s3.started(service) as endpoint:
            yield from kills.series(bench.load_in_s3(archive, endpoint), rng, count)
    else:
        yield from kills.series(bench.load(archive), rng, count)


def main() -> int:
    parser = argparse.ArgumentParser("python -m scripts.faults")
    parser.add_argument(
        "--kills", type=int, default=50, help=f"how many runs to kill; at least {_LEAST_KILLS}"
    )
    parser.add_argument("--seed", type=int, default=1, help="for the archives, their changes and the delays")
    services = [*s3.KINDS, *PRODUCTS]
    parser.add_argument("--on", choices=services, help="only kill runs, with this service; see .ci/run")
    arguments = parser.parse_args()
    if arguments.kills < _LEAST_KILLS:
        parser.error(f"it takes {_LEAST_KILLS} kills to strike each phase once")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the sandbox is purged
    findings = []
    with own_sandbox(arguments.on if arguments.on in PRODUCTS else None) as (server, scratch):
        run = partial(kill_elsewhere, service=arguments.on) if arguments.on else inflict
        for finding in run(Bench(server, scratch), random.Random(arguments.seed), arguments.kills):
            print(f"{finding.fault}: {'passed' if finding.passed else 'FAILED'}", file=sys.stderr)
            findings.append(finding)
    print(report(findings))
    return 0 if all(finding.passed for finding in findings) else 1


sys.exit(main())
