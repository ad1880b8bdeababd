"""Which model's vectors an index takes. It takes those of one, and a rebuild is what changes that."""

import shlex

from docbarge.elastic.archive_list import update_meta
from docbarge.elastic.indices import Index, IndexedArchive
from docbarge.elastic.server import Server
from docbarge.index.archives import IncomingArchive
from docbarge.model.vectors import VectorModel


def takes_model(index: Index, incoming: IncomingArchive | None, model: VectorModel | None) -> bool:
    """Whether a load changes the index to this model. Unasked, it displaces no other archive's vectors."""
    return index.lacks_vectors_of(model) and not (index.model and _others_with_vectors(index, incoming))


def clash_of_models(index: Index | None, incoming: IncomingArchive | None, model: VectorModel | None) -> str:
    """Says what to do if the index will not take these vectors."""
    if not (index and index.model and index.lacks_vectors_of(model)) or takes_model(index, incoming, model):
        return ""
    return (
        f"the index has vectors of {_others_with_vectors(index, incoming)[0].root} from another model. Give "
        f"--model {shlex.quote(index.model.exact_name)}, or add --rebuild to change the index's model."
    )


def next_model(
    old: Index, incoming: IncomingArchive | None, model: VectorModel | None, *, is_asked: bool
) -> VectorModel | None:
    """Returns the model of a rebuilt index. It has none once every archive has turned `meaning` off."""
    if model and (is_asked or not clash_of_models(old, incoming, model)):
        return model
    return old.model if not incoming or _others_with_vectors(old, incoming) else None


def follow_model(server: Server, index: Index, model: VectorModel | None) -> None:
    """Makes the index remember the new place of a model's folder that has moved."""
    if model and model != index.model and not index.lacks_vectors_of(model):
        update_meta(server, index.name, model=vars(model))


def _others_with_vectors(index: Index, incoming: IncomingArchive | None) -> list[IndexedArchive]:
    own = incoming.covered(index) if incoming else []
    return [archive for archive in index.archives if archive.has_vectors and archive not in own]
