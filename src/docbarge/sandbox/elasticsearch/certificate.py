"""The certificate with which the sandbox's nodes know each other. Each trusts only that one."""

import datetime

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from docbarge.sandbox.paths import SandboxPaths, write_private


def transport_files(sandbox: SandboxPaths) -> dict[str, bytes]:
    """Returns `transport.key` and `transport.crt`. They are made once for each data folder."""
    key, certificate = (sandbox.state / f"transport.{suffix}" for suffix in ("key", "crt"))
    if not (key.exists() and certificate.exists()):
        private = ec.generate_private_key(ec.SECP256R1())
        name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "docbarge sandbox")])
        always = datetime.datetime(2000, 1, 1), datetime.datetime(2200, 1, 1)
        draft = x509.CertificateBuilder(
            name, name, private.public_key(), x509.random_serial_number(), *always
        )
        pem, unlocked = serialization.Encoding.PEM, serialization.NoEncryption()
        certificate.unlink(missing_ok=True)
        write_private(key, private.private_bytes(pem, serialization.PrivateFormat.PKCS8, unlocked))
        write_private(certificate, draft.sign(private, hashes.SHA256()).public_bytes(pem))
    return {file.name: file.read_bytes() for file in (key, certificate)}
