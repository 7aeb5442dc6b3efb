"""Which certificates to trust."""

import os
import ssl
import sys

from crawler.errors import UsageError

# OpenSSL's X509_V_ERR codes for a chain that leads to no trusted authority.
_UNKNOWN_AUTHORITY = (2, 18, 19, 20, 21)


def tls_context(ca_bundle: str | None) -> ssl.SSLContext:
    """Trusts the authorities that the user names, or else the system's."""
    file, folder = _named_authorities(ca_bundle)
    if not (file or folder) and sys.platform == "linux":
        # Here truststore uses the same file, but reads it again for each connection.
        system = ssl.get_default_verify_paths()
        file, folder = (system.cafile, system.capath) if system.cafile else (None, None)
    if not (file or folder):
        import truststore

        return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)

    # From Python 3.13, create_default_context() sets VERIFY_X509_STRICT. That refuses many
    # private authorities which browsers and curl accept, as for a missing keyUsage extension.
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN  # The bundle may name an intermediate.
    try:
        context.load_verify_locations(file, folder)
    except OSError as error:
        cause = "it is no PEM certificate" if isinstance(error, ssl.SSLError) else error.strerror
        raise UsageError(
            f"Cannot load the CA bundle {file or folder}: {cause}. "
            "Give a PEM file with --ca-bundle or SSL_CERT_FILE."
        ) from error
    return context


def why_untrusted(error: ssl.SSLCertVerificationError, ca_bundle: str | None) -> str:
    cause = f"untrusted certificate: {error.verify_message.rstrip('.')}"
    if error.verify_code not in _UNKNOWN_AUTHORITY and sys.platform == "linux":
        return cause
    file, folder = _named_authorities(ca_bundle)
    if named := file or folder:
        return f"{cause}; {named} lacks its issuer, so pass a --ca-bundle that has it"
    return f"{cause}; for a private CA, pass --ca-bundle"


def _named_authorities(ca_bundle: str | None) -> tuple[str | None, str | None]:
    """A file of certificates, or else a folder of them."""
    if file := ca_bundle or os.environ.get("SSL_CERT_FILE"):
        return file, None
    return None, os.environ.get("SSL_CERT_DIR") or None
