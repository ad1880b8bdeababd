"""Enrichers for the tests. Workers import them from here."""

import json
import os
import time
from pathlib import Path

from docbarge.enrich.api import Enricher
from docbarge.enrich.meaning import Meaning

LOG = "DOCBARGE_TEST_ENRICHED"  # the variable that names a file, which gets a line for each batch


class Shout(Enricher):
    name, version = "shout", 1

    def run(self, documents):
        if any("poison" in one.text for one in documents):
            raise ValueError(documents[0].text)
        if any("fatal" in one.text for one in documents):
            os.abort()
        if any("endless" in one.text for one in documents):
            time.sleep(600)
        return [{"loud": one.text.upper()} for one in documents]


class Fixed(Shout):
    version = 2

    def run(self, documents):
        return [json.loads(os.environ["FOUND"]) for _ in documents]


class Slow(Enricher):
    name, version = "slow", 1
    is_costly, batch_size = True, 3

    def __init__(self, options):
        self.version = self.version  # so that the workers get one that a test has set

    def wants(self, document):
        return document.type == "text/plain"

    def lacks(self):
        return "Install its model." if "NO_MODEL" in os.environ else ""

    def run(self, documents):
        texts = [one.text for one in documents]
        with Path(os.environ[LOG]).open("a") as log:
            log.write("|".join(texts) + "\n")
        if "BROKEN" in os.environ and "poison" in texts:
            raise ValueError(texts)
        if "BROKEN" in os.environ and "fatal" in texts:
            os.abort()
        return [{"length": [f"{len(text)} v{self.version}"]} for text in texts]


class Everything(Slow):
    def wants(self, document):
        return True


class LoggedMeaning(Meaning):
    def run(self, documents):
        with Path(os.environ[LOG]).open("a") as log:
            log.writelines(f"{one.text}\n" for one in documents)
        return super().run(documents)
