"""Which model's vectors an index takes. It takes those of one, and a rebuild is what changes that."""

import shlex

from docbarge.elastic.archive_list import update_meta
from docbarge.elastic.indices import Index, IndexedArchive
from docbarge.elastic.server import Server
from docbarge.errors import UsageError
from docbarge.index.archives import IncomingArchive
from docbarge.model.vectors import VectorModel


def check_model(index: Index | None, incoming: IncomingArchive | None, model: VectorModel | None) -> None:
    """Raises if these vectors would displace those of another archive."""
    if not (index and index.model and model and index.lacks_vectors_of(model)):
        return
    if others := _others_with_vectors(index, incoming):
        raise UsageError(
            f"the index has vectors of {others[0].root} from another model than {model.name}. Give "
            f"--model {shlex.quote(index.model.exact_name)}, or add --rebuild to change the index's model."
        )


def next_model(old: Index, incoming: IncomingArchive | None, model: VectorModel | None) -> VectorModel | None:
    """Returns the model of a rebuilt index. It has none once every archive has turned `meaning` off."""
    return model or (old.model if not incoming or _others_with_vectors(old, incoming) else None)


def follow_model(server: Server, index: Index, model: VectorModel | None) -> None:
    """Makes the index remember the new place of a model's folder that has moved."""
    if model and model != index.model and not index.lacks_vectors_of(model):
        update_meta(server, index.name, model=vars(model))


def _others_with_vectors(index: Index, incoming: IncomingArchive | None) -> list[IndexedArchive]:
    own = incoming.covered(index) if incoming else []
    return [archive for archive in index.archives if archive.has_vectors and archive not in own]
