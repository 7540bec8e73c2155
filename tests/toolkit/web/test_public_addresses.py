import pytest
from aiohttp import web

from scrimmage import ToolError
from scrimmage.toolkit import page_reader
from scrimmage.toolkit.web import public_addresses as guard
from scrimmage.toolkit.web.public_addresses import is_public

MAPPED_LOOPBACK = "::ffff:127.0.0.1"
REFUSAL = "private or local address"


# These two only classify text. They open no socket.
@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "127.9.9.9", "0.0.0.0", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.1.1", "100.64.0.1"),
        *("192.0.0.100", "198.18.0.1", "224.0.0.1", "240.0.0.1", "255.255.255.255", "127.1", "2130706433", "name"),
        *("::", "::1", "fe80::1", "fe80::1%eth0", "fc00::1", "fec0::1", "ff0e::1", "2001::1", "2002:7f00:1::"),
        *(MAPPED_LOOPBACK, "::127.0.0.1", "64:ff9b::10.0.0.1", "64:ff9b:1::1"),
    ],
)
def test_not_public(address):
    assert not is_public(address)


@pytest.mark.parametrize("address", ["93.184.216.34", "2606:2800::1", "::ffff:93.184.216.34", "64:ff9b::93.184.216.34"])
def test_public(address):
    assert is_public(address)


@pytest.mark.parametrize("host", ["127.0.0.1", "inside.test", f"[{MAPPED_LOOPBACK}]", "outside.test@127.0.0.1"])
async def test_loopback_is_refused_before_any_connection(network, host):
    network.names["inside.test"] = ["127.0.0.1"]
    url = await network.answer(text="secret")
    with pytest.raises(ToolError, match=REFUSAL):
        await page_reader()(url.replace("127.0.0.1", host))
    assert network.connections == []


@pytest.mark.parametrize("host", ["2130706433", "127.1", "0x7f.0.0.1"])
async def test_other_spellings_of_loopback_are_refused(network, host):
    network.names[host] = ["127.0.0.1"]
    url = await network.answer(text="secret")
    with pytest.raises(ToolError):
        await page_reader()(url.replace("127.0.0.1", host))
    assert network.connections == []


@pytest.fixture
def one_public_address(monkeypatch):
    """127.0.0.1 plays a public host. Its IPv6 spelling stays private."""
    monkeypatch.setattr(guard, "is_public", lambda address: address == "127.0.0.1" or is_public(address))


async def test_a_redirect_to_a_private_address_is_refused(network, one_public_address):
    network.names["inside.test"] = [MAPPED_LOOPBACK]
    inside = (await network.answer(text="secret")).replace("127.0.0.1", "inside.test")
    outside = await network.answer(status=302, headers={"Location": inside})
    with pytest.raises(ToolError, match=f"inside.test is a {REFUSAL}"):
        await page_reader()(outside)
    assert len(network.connections) == len(network.requests) == 1


async def test_a_changed_dns_answer_is_refused(network, one_public_address):
    async def handler(request):
        return web.Response(status=302, headers={"Location": "/secret"})

    network.names["shifty.test"] = ["127.0.0.1", MAPPED_LOOPBACK]
    url = (await network.serve(handler)).replace("127.0.0.1", "shifty.test")
    with pytest.raises(ToolError, match=REFUSAL):
        await page_reader()(url)
    assert [request.path for request in network.requests] == ["/"]
    assert len(network.connections) == 1


async def test_a_proxy_is_used_only_when_the_guard_is_off(network, one_public_address, monkeypatch):
    monkeypatch.setenv("http_proxy", await network.answer(text="through the proxy"))
    network.names["site.test"] = ["127.0.0.1"]
    url = (await network.answer(text="direct")).replace("127.0.0.1", "site.test")
    assert await page_reader()(url) == "direct"
    assert await page_reader(allow_private=True)(url) == "through the proxy"
