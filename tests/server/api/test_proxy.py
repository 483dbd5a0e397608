"""Behind a real nginx, with TLS and a path prefix."""

import shutil
import socket
import ssl
import subprocess
from contextlib import suppress

import httpx
import pytest
from playwright.sync_api import expect

from tests.support.live import free_port, live_server, wait_until

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("nginx"), reason="nginx is not on PATH")]

KEY = "a" * 16
CONFIGURATION = """
daemon off; master_process off; pid nginx.pid; events {{}}
http {{
    access_log off;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
    ssl_certificate certificate.pem; ssl_certificate_key key.pem;
    proxy_http_version 1.1; proxy_request_buffering off; client_max_body_size 0;
    server {{ listen 127.0.0.1:{strips} ssl; location /tools/bounds/ {{ proxy_pass {service}/; }} }}
    server {{ listen 127.0.0.1:{keeps} ssl; location /tools/bounds/ {{ proxy_pass {service}; }} }}
}}
"""


def listens(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True


@pytest.fixture(scope="module")
def proxy(tmp_path_factory):
    """Its certificate, and a port on which it strips the prefix and one on which it keeps it."""
    folder, ports = tmp_path_factory.mktemp("nginx"), {"strips": free_port(), "keeps": free_port()}
    certificate = "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out certificate.pem -subj /CN=test"
    names = "-addext subjectAltName=IP:127.0.0.1"
    subprocess.run(f"openssl {certificate} {names}".split(), cwd=folder, check=True, capture_output=True)
    with live_server(workers=0, api_keys=KEY, root_path="/tools/bounds/") as live:
        (folder / "nginx.conf").write_text(CONFIGURATION.format(service=live.url, **ports))
        with subprocess.Popen(["nginx", "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as nginx:
            try:
                wait_until(lambda: all(map(listens, ports.values())), seconds=20)
                yield folder / "certificate.pem", ports
            finally:
                nginx.terminate()


@pytest.mark.parametrize("prefix", ["strips", "keeps"])
def test_locations_and_redirects_keep_the_scheme_and_the_prefix(proxy, prefix):
    certificate, ports = proxy
    base = f"https://127.0.0.1:{ports[prefix]}/tools/bounds/"
    options = {"verify": ssl.create_default_context(cafile=certificate), "trust_env": False, "timeout": 60}
    with httpx.Client(base_url=base, headers={"Authorization": f"Bearer {KEY}"}, **options) as http:
        job = http.post("v1/jobs", json={"kind": "index-counts"})
        for made in (job, http.post("v1/datasets", content=b"x,y\n1,0\n2,1\n")):
            assert http.get(made.url.join(made.headers["Location"])).json()["id"] == made.json()["id"]
        redirected = http.get("v1/jobs/?limit=1", follow_redirects=True)
        assert (redirected.status_code, str(redirected.url)) == (200, f"{base}v1/jobs?limit=1")
        assert http.get("openapi.json").json()["servers"] == [{"url": "/tools/bounds"}]
        with http.stream("GET", f"v1/jobs/{job.json()['id']}/events") as events:
            assert '"queued"' in next(events.iter_lines())  # so the proxy does not hold events back
        assert http.get("v1/jobs", headers={"Authorization": ""}).status_code == 401


@pytest.mark.browser
def test_the_reference_and_the_explorer_work_in_a_browser(proxy, browser):
    base = f"https://127.0.0.1:{proxy[1]['strips']}/tools/bounds/"
    with browser.new_context(ignore_https_errors=True) as context:
        page, requested = context.new_page(), []
        page.on("request", lambda request: requested.append(request.url))
        page.goto(f"{base}docs")
        page.get_by_placeholder("Filter by tag").fill(
            "operations", timeout=60_000
        )  # it draws only what is in view
        page.get_by_text("/healthz", exact=True).click()
        with page.expect_response(f"{base}healthz") as answer:
            page.get_by_role("button", name="Execute").click()
        assert answer.value.ok
        with page.expect_response(f"{base}v1/assess") as answer:
            page.goto(base)
        assert answer.value.ok
        expect(page.locator("h1")).to_be_visible()
    assert all(url.startswith((base, "data:")) for url in requested)
