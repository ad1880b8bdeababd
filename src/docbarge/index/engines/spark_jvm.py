"""Calls into the JVM of Spark's driver, to add jars, read files and trust certificates."""

import zipfile
from pathlib import Path
from typing import Any, cast

from pyspark import SparkConf, SparkContext

TRUSTSTORE = "docbarge-truststore.jks"
TRUSTSTORE_PASSWORD = "certificates"  # JKS requires a password, though the store contains no secret


def submitted_settings() -> dict[str, str]:
    """Returns the settings that spark-submit gave this job, before it has a context."""
    SparkContext._ensure_initialized()
    return dict(SparkConf().getAll())


class Jvm:
    def __init__(self, context: SparkContext) -> None:
        self._context: Any = context
        self._jvm: Any = cast(Any, context._jvm)
        self._loader = self._jvm.org.apache.spark.util.Utils.getContextOrSparkClassLoader()

    @property
    def scala_version(self) -> str:
        return str(self._jvm.scala.util.Properties.versionNumberString()).rpartition(".")[0]

    def has_class(self, name: str) -> bool:
        return self._loader.getResource(name.replace(".", "/") + ".class") is not None

    def add_jar(self, jar: Path) -> None:
        """Adds a jar to the class path of Spark's driver and executors, as --jars would."""
        self._loader.addURL(self._jvm.java.io.File(str(jar)).toURI().toURL())
        self._context._jsc.addJar(jar.as_uri())

    def read_text(self, uri: str) -> str:
        """Reads a file directly into memory, so that no node keeps a copy on disk."""
        path = self._jvm.org.apache.hadoop.fs.Path(uri)
        stream = path.getFileSystem(self._context._jsc.hadoopConfiguration()).open(path)
        try:
            return str(self._jvm.org.apache.commons.io.IOUtils.toString(stream, "UTF-8"))
        finally:
            stream.close()

    def add_truststore(self, pem: str, folder: Path) -> None:
        """Puts the certificates in a truststore on the class path, since the connector cannot read PEM."""
        java = self._jvm.java
        store, factory = java.security.KeyStore.getInstance("JKS"), java.security.cert.CertificateFactory
        store.load(None, None)
        certificates = factory.getInstance("X.509").generateCertificates(
            java.io.ByteArrayInputStream(pem.encode())
        )
        for number, certificate in enumerate(certificates.toArray()):
            store.setCertificateEntry(f"ca-{number}", certificate)
        password = self._context._gateway.new_array(self._jvm.char, len(TRUSTSTORE_PASSWORD))
        password[:] = TRUSTSTORE_PASSWORD
        store.store(content := java.io.ByteArrayOutputStream(), password)
        with zipfile.ZipFile(jar := folder / "docbarge-truststore.jar", "w") as packed:
            packed.writestr(TRUSTSTORE, content.toByteArray())
        self.add_jar(jar)
