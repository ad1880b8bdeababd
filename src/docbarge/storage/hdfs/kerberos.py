"""Proving who asks, with the ticket that kinit left."""

from docbarge.storage.hdfs.faults import FaultKind, HdfsFault


def authorization(host: str) -> str:
    """The header for one request. It is sent unasked, since a challenge would cost an upload's whole body."""
    try:
        from requests_kerberos import DISABLED, HTTPKerberosAuth
        from requests_kerberos.exceptions import KerberosExchangeError
    except ImportError:
        advice = "Install the extra with `pip install 'docbarge[kerberos]'`."
        raise HdfsFault(FaultKind.USAGE, "this HDFS needs Kerberos", advice) from None
    try:
        return str(HTTPKerberosAuth(DISABLED).generate_request_header(None, host, is_preemptive=True))
    except KerberosExchangeError as error:
        why = str(error).rpartition("): ")[2].partition(", Context:")[0]
    if "Cannot contact any KDC" in why:
        raise HdfsFault(
            FaultKind.FAILED, f"Kerberos failed: {why}", "Check krb5.conf, and that the KDC is up."
        )
    if "not found in Kerberos database" in why:
        raise HdfsFault(
            FaultKind.USAGE, f"Kerberos failed: {why}", "Use the host name that is in its principal."
        )
    raise HdfsFault(FaultKind.USAGE, f"there is no valid Kerberos ticket: {why}", "Run kinit, and try again.")
