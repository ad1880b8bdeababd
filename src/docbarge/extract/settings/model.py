"""Choosing the model of the enricher `meaning`."""

from docbarge.errors import UsageError
from docbarge.extract.settings.options import Settings
from docbarge.model.vectors import MEANING, VectorModel


def chosen_model(given: Settings, effective: Settings, earlier: VectorModel | None) -> VectorModel | None:
    """Keeps the earlier model unless another is named, so that no vector is made again by surprise.

    A model that is new to this machine is fetched.
    """
    if MEANING not in (effective.enrich or ()):
        if given.model and given.enrich is None:
            raise UsageError(f"--model goes with --enrich {MEANING}.")
        return None
    if earlier and given.model is None:
        return earlier
    from docbarge.embedding.models import DEFAULT_MODEL, find_model

    name = effective.model or DEFAULT_MODEL
    is_same = earlier and earlier.revision and name in (earlier.name, earlier.exact_name)
    return earlier if is_same else find_model(name)
