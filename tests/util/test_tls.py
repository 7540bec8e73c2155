import ssl

import truststore

from scrimmage.util import tls


def test_macos_and_windows_use_the_systems_store(monkeypatch):
    monkeypatch.setattr(tls.sys, "platform", "darwin")
    context = tls._trusting.__wrapped__()
    assert type(context) is truststore.SSLContext
    assert (context.verify_mode, context.check_hostname) == (ssl.CERT_REQUIRED, True)
