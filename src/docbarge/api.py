"""All that a script needs, in one import. `docs/library.md` has examples."""

from docbarge.compare import Comparison, compare
from docbarge.elastic.destination import Destination
from docbarge.elastic.schema import IndexLayout
from docbarge.elastic.server import Server
from docbarge.errors import DocbargeError, UsageError
from docbarge.extract.inspection import inspect
from docbarge.extract.run import extract
from docbarge.extract.runners.spark import SparkRunner
from docbarge.extract.settings.options import Limits, Settings
from docbarge.extract.stream import extract_plain, extract_to_stream
from docbarge.extract.summary import ExtractSummary
from docbarge.folder.deletions import DeletionLimit
from docbarge.folder.unread import unread_records
from docbarge.index.engines.hadoop import HadoopEngine
from docbarge.index.engines.spark import SparkEngine
from docbarge.index.forget import forget
from docbarge.index.summary import IndexSummary
from docbarge.model.records import Status
from docbarge.pipeline.connect import connect
from docbarge.pipeline.dry_run import Preview, preview_extract, preview_index, preview_ingest
from docbarge.pipeline.export.run import ExportSummary, export
from docbarge.pipeline.ingest import IngestSummary, ingest
from docbarge.pipeline.load import index_records
from docbarge.pipeline.verify import Verification, verify
from docbarge.report import Progress, Reporter
from docbarge.sandbox import cluster
from docbarge.search.ask.run import ask
from docbarge.search.results import Answer, FacetCounts, Hit, Passage, Results
from docbarge.search.run import search
from docbarge.search.views.status import ClusterStatus, status, unread_documents
from docbarge.search.visibility import user_filter
from docbarge.web.comparison import write_report
from docbarge.web.serving import Proxy, serve

__all__ = [
    "Answer",
    "ClusterStatus",
    "Comparison",
    "DeletionLimit",
    "Destination",
    "DocbargeError",
    "ExportSummary",
    "ExtractSummary",
    "FacetCounts",
    "HadoopEngine",
    "Hit",
    "IndexLayout",
    "IndexSummary",
    "IngestSummary",
    "Limits",
    "Passage",
    "Preview",
    "Progress",
    "Proxy",
    "Reporter",
    "Results",
    "Server",
    "Settings",
    "SparkEngine",
    "SparkRunner",
    "Status",
    "UsageError",
    "Verification",
    "ask",
    "cluster",
    "compare",
    "connect",
    "export",
    "extract",
    "extract_plain",
    "extract_to_stream",
    "forget",
    "index_records",
    "ingest",
    "inspect",
    "preview_extract",
    "preview_index",
    "preview_ingest",
    "search",
    "serve",
    "status",
    "unread_documents",
    "unread_records",
    "user_filter",
    "verify",
    "write_report",
]
