"""The dashboard's cookie, as a browser would send it, and the dashboard's own files."""

import sqlite3
from contextlib import closing
from http.cookies import SimpleCookie

import pytest

from harness import ROOT

ROD = {"type": "heat", "grid": {"points": 8, "max": 1}, "material": "copper", "initial": 20, "time": {"end": 1}}


def sign_in(daemon, token, origin=None):
    headers = {"Authorization": f"Bearer {token}", "Origin": origin or daemon.url}
    reply = daemon.request("POST", "/v1/login", headers=headers)
    assert reply.status == 200, reply.body
    (cookie,) = SimpleCookie(reply.headers["Set-Cookie"]).values()
    return cookie


def status_with(daemon, cookie, method="GET", path="/v1/me", body=None, **headers):
    return daemon.request(method, path, body, {"Cookie": f"{cookie.key}={cookie.value}"} | headers).status


@pytest.fixture
def token(daemon):
    return daemon.add_user("optics")


def test_the_cookie_is_hidden_from_scripts_expires_and_is_not_the_token(daemon, token):
    cookie = sign_in(daemon, token)
    assert cookie["httponly"] and cookie["samesite"] == "Strict" and not cookie["secure"]
    assert 0 < int(cookie["max-age"]) <= 31 * 86400
    assert token.removeprefix("simq_") not in cookie.value and cookie.value != sign_in(daemon, token).value
    me = daemon.request("GET", "/v1/me", headers={"Cookie": f"other=1; {cookie.key}={cookie.value}"}).json()
    assert (me["name"], me["signed_in"]) == ("optics", "cookie")
    assert daemon.request("GET", "/v1/me", headers={"Authorization": f"Bearer {cookie.value}"}).status == 401
    for path in daemon.data.glob("jobs.db*"):
        assert cookie.value.encode() not in path.read_bytes()


def test_a_write_with_the_cookie_needs_the_exact_origin(daemon, token):
    cookie = sign_in(daemon, token)
    assert status_with(daemon, cookie, "POST", "/v1/jobs", ROD) == 403
    for origin in "null", "http://127.0.0.1", f"http://127.0.0.1:{daemon.port}0", f"https://127.0.0.1:{daemon.port}":
        assert status_with(daemon, cookie, "POST", "/v1/jobs", ROD, Origin=origin) == 403
        assert status_with(daemon, cookie, "DELETE", "/v1/login", Origin=origin) == 403
    daemon.token = token
    assert daemon.get("/v1/jobs").json()["jobs"] == []
    daemon.token = None
    assert status_with(daemon, cookie, "POST", "/v1/jobs", ROD, Origin=daemon.url) == 201


def test_behind_a_tls_proxy_the_cookie_is_secure_and_tied_to_https(daemon, token):
    origin = f"https://127.0.0.1:{daemon.port}"
    cookie = sign_in(daemon, token, origin)
    assert cookie["secure"]
    assert status_with(daemon, cookie, "POST", "/v1/jobs", ROD, Origin=daemon.url) == 403
    assert status_with(daemon, cookie, "POST", "/v1/jobs", ROD, Origin=origin) == 201


def test_a_cookie_from_another_address_leads_to_the_sign_in_and_not_to_a_blank_page(daemon, token):
    cookie = sign_in(daemon, token)
    assert status_with(daemon, cookie, path="/app/main.js", Origin=f"https://127.0.0.1:{daemon.port}") == 200
    assert status_with(daemon, cookie, Host=f"localhost:{daemon.port}") == 401


def test_only_a_token_from_the_daemons_own_page_signs_in(daemon, token):
    foreign = {"Authorization": f"Bearer {token}", "Origin": "http://elsewhere.example"}
    for status, headers in (403, foreign), (401, {"Authorization": "Bearer wrong"}), (401, {}):
        reply = daemon.request("POST", "/v1/login", headers=headers)
        assert (reply.status, reply.headers["Set-Cookie"]) == (status, None)
    assert status_with(daemon, sign_in(daemon, token), "POST", "/v1/login", Origin=daemon.url) == 401


def test_a_login_outlasts_a_restart_and_signing_out_ends_it_alone(daemon, token):
    first, second = sign_in(daemon, token), sign_in(daemon, token)
    daemon.stop()
    daemon.start()
    assert status_with(daemon, first, "DELETE", "/v1/login", Origin=daemon.url) == 204
    assert (status_with(daemon, first), status_with(daemon, second)) == (401, 200)


def test_a_login_ends_with_its_token_or_its_user(daemon, token):
    cookie = sign_in(daemon, token)
    renewed = sign_in(daemon, daemon.user("token", "optics"))
    assert (status_with(daemon, cookie), status_with(daemon, renewed)) == (401, 200)
    daemon.user("remove", "optics")
    daemon.add_user("optics")
    assert status_with(daemon, renewed) == 401


def test_a_login_expires_on_the_server_too(daemon, token):
    cookie = sign_in(daemon, token)
    for seconds_passed, status in (int(cookie["max-age"]) - 3600, 200), (3600, 401):
        with closing(sqlite3.connect(daemon.data / "jobs.db")) as database, database:
            database.execute("UPDATE logins SET expires = expires - ?", [1000 * seconds_passed])
        assert status_with(daemon, cookie) == status


def test_signing_in_over_and_over_ends_the_oldest_logins(daemon, token):
    other = sign_in(daemon, daemon.add_user("materials"))
    cookies = [sign_in(daemon, token) for _ in range(150)]
    assert [status_with(daemon, cookie) for cookie in (other, cookies[0], cookies[-1])] == [200, 401, 200]


def test_a_box_without_users_needs_no_cookie(daemon):
    reply = daemon.request("POST", "/v1/login")
    assert (reply.status, reply.headers["Set-Cookie"]) == (200, None)
    assert (reply.json()["name"], reply.json()["signed_in"]) == ("local", None)


def test_the_dashboards_files_need_no_token_and_come_under_a_strict_policy(daemon, token):
    page = daemon.get("/")
    assert page.body == (ROOT / "api/web/index.html").read_bytes()
    policy = page.headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy and "unsafe" not in policy
    cached = daemon.request("GET", "/", headers={"If-None-Match": page.headers["ETag"]})
    assert (cached.status, cached.body) == (304, b"")
    assert daemon.request("GET", "/app/chart.js", headers={"If-None-Match": page.headers["ETag"]}).status == 200
    assert daemon.request("GET", "/app/..%2fschemas.json").status == 401
    assert daemon.request("GET", "/app/missing.js").status == 404
