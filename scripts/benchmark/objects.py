"""`ingest` from S3 against the same files on disk, and the requests of a run over unchanged objects."""

import os
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from scripts.benchmark.contenders import Loads
from scripts.benchmark.measure import DOCBARGE, measure, own_sandbox, race
from tests import s3

_PER_FOLDER = 200


def run(archive: Path, objects: int, rounds: int) -> None:
    with own_sandbox() as (server, scratch), s3.started("minio") as endpoint:
        os.environ.update(s3.variables(endpoint))
        loads, archive, client = Loads(server, scratch), archive.resolve(), s3.client(endpoint)
        for file in filter(Path.is_file, archive.rglob("*")):
            client.put_object(
                Bucket=s3.BUCKET, Key=f"copy/{file.relative_to(archive)}", Body=file.read_bytes()
            )
        loads.docbarge(archive)  # warms the node and the disk cache
        from_s3 = partial(loads.docbarge, archive, copy=f"s3://{s3.BUCKET}/copy")
        race({"from disk": partial(loads.docbarge, archive), "from MinIO": from_s3}, rounds)
        if objects:
            _count_requests(endpoint, objects)


def _count_requests(endpoint: str, objects: int) -> None:
    client, place = s3.client(endpoint), f"s3://{s3.BUCKET}"

    def put(number: int) -> None:
        key = f"small/{number // _PER_FOLDER}/{number}.txt"
        client.put_object(Bucket=s3.BUCKET, Key=key, Body=f"Delivery note {number}".encode())

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(put, range(objects)))
    command = [*DOCBARGE, "ingest", f"{place}/small", "--records", f"{place}/records", "--index", "small"]
    first, again = measure(command), measure(command)
    print(f"{objects:,} objects: {first.seconds:.0f} s at first, and {again.seconds:.1f} s unchanged.")
    seen: list[s3.Request] = []
    with s3.proxy(endpoint, seen.append) as counting:
        measure(["env", f"AWS_ENDPOINT_URL={counting}", *command])
    kinds = Counter(
        ((one.parameter("prefix") or one.key).partition("/")[0], "LIST" if one.is_listing else one.method)
        for one in seen
    )
    for (prefix, kind), count in sorted(kinds.items()):
        print(f"{count:,} {kind} requests for {prefix}/")
