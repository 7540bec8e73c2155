"""The certificates that every HTTPS request trusts: the system's store, and any bundle that the user names."""

import os
import ssl
import sys
from functools import cache

from scrimmage.util.errors import InputError

BUNDLE_VARIABLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")


def tls_context(ca_bundle: str | None = None) -> ssl.SSLContext:
    return _trusting(*filter(None, [ca_bundle, *map(os.environ.get, BUNDLE_VARIABLES)]))


@cache
def _trusting(*bundles: str) -> ssl.SSLContext:
    if sys.platform == "linux":  # OpenSSL's store is the system's, and truststore would read it for every connection.
        context = ssl.create_default_context()
    else:  # Python's own store is empty in python.org's macOS build, and lacks a company's authority.
        import truststore

        context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    for bundle in dict.fromkeys(bundles):
        try:
            context.load_verify_locations(bundle)
        except OSError as error:
            raise InputError(f"Cannot use the CA bundle {bundle}: {error.strerror}. Give a PEM file.") from None
    return context
