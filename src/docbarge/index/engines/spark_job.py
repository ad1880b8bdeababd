"""The PySpark job. Spark's driver may run it on a node that has only the code bundle, not an installation."""

import argparse
import json
import os
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NoReturn
from urllib.parse import urlsplit

from pyspark.sql import SparkSession, functions

from docbarge.elastic.aws import with_own_keys
from docbarge.elastic.destination import DEFAULT_INDEX, RESTRICTED_CHOICES, Destination
from docbarge.elastic.server import Server
from docbarge.elastic.target import Target
from docbarge.errors import DocbargeError
from docbarge.index.engines import credentials
from docbarge.index.engines.audit import audit
from docbarge.index.engines.mapper import FIRST_RETRY_SECONDS, map_lines, verdict_on, waiting_messages
from docbarge.index.engines.preflight import prepare_by_hand
from docbarge.index.engines.spark_jvm import TRUSTSTORE, TRUSTSTORE_PASSWORD, Jvm, submitted_settings
from docbarge.index.gate import Gate, Verdict
from docbarge.model.documents import to_documents
from docbarge.model.records import BadRecord, normalize_line
from docbarge.storage.link import Link
from docbarge.submit.bundle import BUNDLE, make_bundle
from docbarge.submit.encryption import encryption
from docbarge.text import escaped

_CONNECTOR = "org.elasticsearch.hadoop.mr.EsOutputFormat"
_OUTPUT = "docbarge.PatientOutputFormat"


def main() -> NoReturn:
    parser = argparse.ArgumentParser(
        description="Send docbarge records to Elasticsearch. Credentials come from DOCBARGE_ES_*."
    )
    parser.add_argument("paths", nargs="+", help="record files or folders")
    parser.add_argument("--index", default=DEFAULT_INDEX, help="the index (default: %(default)s)")
    parser.add_argument("--es-url", help="the server (default: DOCBARGE_ES_URL)")
    parser.add_argument("--max-writers", type=int, default=Destination.max_writers, help="tasks at once")
    parser.add_argument("--restricted", choices=RESTRICTED_CHOICES, help="see `docbarge index`")
    parser.add_argument("--target", help=argparse.SUPPRESS)  # from docbarge's driver: a URI, or "env"
    for flag in ("--no-connector", "--links"):  # from that driver too; with the second, the path lists links
        parser.add_argument(flag, action="store_true", help=argparse.SUPPRESS)
    try:
        sys.exit(_run(parser.parse_args()))
    except DocbargeError as error:
        _say(f"Error: {error}")
        sys.exit(error.exit_code)


def _run(options: argparse.Namespace) -> int:
    server, gate = None, Gate()  # docbarge's driver hands over only what may be sent
    if not options.target:
        destination = Destination(options.index, restricted=options.restricted)
        server, gate = prepare_by_hand(options.es_url, destination, connector=True)
    has_connector = server.dialect.has_spark_connector if server else not options.no_connector
    builder = SparkSession.builder.appName("docbarge").config("spark.speculation", "false")
    if server:  # otherwise docbarge's driver has done this
        own = submitted_settings()
        secured = encryption(own.get("spark.master", "local"), own)
        builder = builder.config(map=dict(secured.settings))
        if secured.warning:
            _say(secured.warning)
    with tempfile.TemporaryDirectory() as scratch, builder.getOrCreate() as spark:
        _say(f"tracking URL: {spark.sparkContext.uiWebUrl}")
        jvm = Jvm(spark.sparkContext)
        if server:
            target = with_own_keys(server.target)
            _ship_dependencies(spark, jvm, server, Path(scratch))
        elif options.target == "env":
            target = credentials.unpack(os.environ[credentials.VARIABLE])
        else:
            target = credentials.unpack(jvm.read_text(options.target))
        if target.ca_pem and has_connector:
            jvm.add_truststore(target.ca_pem, Path(scratch))
        if options.links:
            files = json.loads(jvm.read_text(options.paths[0]))
            lines = spark.sparkContext.parallelize(files, min(len(files), options.max_writers)).flatMap(
                _fetch
            )
        else:
            lines = _read(spark, options.paths, options.max_writers)
        verdicts: dict[Any, int] = {}
        if not gate.is_open:
            verdicts = lines.map(partial(_verdict, gate)).countByValue()
            lines = lines.filter(lambda line: _verdict(gate, line) is Verdict.PASSES)
        if has_connector:
            # Settings that are passed to one call reach neither the UI nor the event log.
            lines.mapPartitions(_convert).saveAsNewAPIHadoopFile(
                "-",
                _OUTPUT,
                "org.apache.hadoop.io.NullWritable",
                "org.apache.hadoop.io.Text",
                conf=_connector_settings(target, options.index),
            )
        else:
            lines.mapPartitions(partial(_send, target, options.index)).collect()
        if server is None:
            return 0  # docbarge's driver checks the result
        found = audit(server, target, options.index, lines.mapPartitions)
    sys.stdout.writelines(f"{escaped(refusal)}\n" for refusal in found.named)
    _say(f"read={found.read} indexed={found.read - found.refused} refused={found.refused}")
    for message in (waiting := list(waiting_messages(gate, verdicts))):
        _say(message)
    return 1 if found.refused or waiting else 0


def _ship_dependencies(spark: SparkSession, jvm: Jvm, server: Server, scratch: Path) -> None:
    """Adds the code bundle and the jars, which a job that was submitted by hand lacks."""
    from docbarge.index.engines.connector import OWN_JAR, connector_jar

    (scratch / BUNDLE).write_bytes(make_bundle(*server.packages))
    spark.sparkContext.addPyFile(str(scratch / BUNDLE))
    if server.dialect.has_spark_connector:
        if not jvm.has_class(_CONNECTOR):
            jvm.add_jar(connector_jar(jvm.scala_version))
        jvm.add_jar(OWN_JAR)


def _read(spark: SparkSession, paths: list[str], writers: int) -> Any:
    """Returns an RDD of (line as bytes, file name). Reading as text would silently replace invalid UTF-8."""
    spark.conf.set("spark.sql.files.minPartitionNum", str(writers))
    spark.conf.set("spark.sql.files.openCostInBytes", str(1 << 20))  # also the smallest split
    text = spark.read.text(paths, lineSep="\n")
    return text.select(functions.col("value").cast("binary"), functions.input_file_name()).rdd.coalesce(
        writers
    )


def _fetch(file: tuple[dict[str, str], list[tuple[int, int]]]) -> Iterator[tuple[bytes, str]]:
    """Yields the lines of a linked file whose numbers, from 1, are in the given ranges."""
    link, passed = Link(**file[0]), 0
    try:
        lines = link.lines()
        for first, last in file[1]:
            yield from ((line, link.place) for line in islice(lines, first - passed - 1, last - passed))
            passed = last
    except DocbargeError as error:
        raise RuntimeError(f"on an executor, {error}") from None


def _verdict(gate: Gate, line: tuple[bytes, str]) -> Verdict:
    return verdict_on(gate, normalize_line(bytes(line[0])))


def _send(target: Target, index: str, lines: Iterable[tuple[bytes, str]]) -> list[None]:
    """Sends lines with docbarge's own bulk writer. Its driver or the audit reports refused ones later."""
    try:
        server = Server(target, first_retry_seconds=FIRST_RETRY_SECONDS)
        map_lines(server, index, (bytes(line) for line, _ in lines), lambda _: None, Gate())
    except DocbargeError as error:
        raise RuntimeError(f"on an executor, {error}") from None
    return []


def _convert(lines: Iterable[tuple[bytes, str]]) -> Iterator[tuple[None, str]]:
    for line, _ in lines:
        with suppress(BadRecord):  # docbarge's driver or the audit reports the line later
            for document in to_documents(normalize_line(bytes(line))):
                yield None, document.source.decode()


def _connector_settings(target: Target, index: str) -> dict[str, str]:
    nodes = [urlsplit(url) for url in target.urls]
    settings = {
        "es.nodes": ",".join(
            f"{node.scheme}://{node.netloc}"
            + ("" if node.port else ":443" if node.scheme == "https" else ":80")
            for node in nodes
        ),
        "es.nodes.path.prefix": nodes[0].path,
        "es.nodes.wan.only": "true",  # use only the nodes that the user named, as the other engines do
        "es.net.ssl": str(nodes[0].scheme == "https").lower(),
        "es.net.ssl.protocol": "docbarge",  # see HostCheckingTls.java
        "es.net.http.header.Authorization": target.authorization,
        "es.resource": index,
        "es.index.auto.create": "false",
        "es.input.json": "true",
        "es.mapping.id": "id",
        "es.http.timeout": "2m",
        "es.http.retries": "0",
        # PatientOutputFormat does the batching and the back-off.
        "es.batch.size.bytes": "6mb",
        "es.batch.size.entries": "0",
        "es.batch.write.refresh": "false",
        "es.batch.write.retry.wait": "1s",
        "es.write.rest.error.handlers": "refusals",
        "es.write.rest.error.handler.refusals": f"{_OUTPUT}$Refusals",
    }
    if target.ca_pem:
        settings["es.net.ssl.truststore.location"] = TRUSTSTORE
        settings["es.net.ssl.truststore.pass"] = TRUSTSTORE_PASSWORD
    return {name: value for name, value in settings.items() if value}


def _say(message: str) -> None:
    sys.stderr.write(f"{escaped(message)}\n")
