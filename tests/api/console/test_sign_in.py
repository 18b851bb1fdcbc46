"""People sign in over HTTPS through npm's oidc-provider, and get what their groups are given."""

import json
import subprocess
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote, urlsplit

import pytest
import trustme

from tests.api.console.browser import dialog, expect, press
from tests.api.console.conftest import launch
from tests.clients.conftest import PACKAGE

pytestmark = pytest.mark.slow

_SECRET = "the-clients-secret"
_ACCESS = [
    {"group": "staff", "role": "read"},
    {"group": "from-token", "role": "read"},
    {"group": "shop", "role": "admin", "agents": ["shop-*"]},
    {"group": "reviewers", "role": "reviewer"},
]


@pytest.fixture(scope="module")
def company(new_stack, tmp_path_factory):
    folder, authority = tmp_path_factory.mktemp("company"), trustme.CA()
    authority.cert_pem.write_to_path(folder / "ca.pem")
    issued = authority.issue_cert("localhost", "127.0.0.1")
    issued.private_key_and_cert_chain_pem.write_to_path(folder / "own.pem")
    given = {"pem": str(folder / "own.pem"), "modules": str(PACKAGE), "secret": _SECRET}
    command = ["node", Path(__file__).with_name("provider.mjs"), json.dumps(given)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, text=True, **pipes) as node, new_stack() as stack:
        started = json.loads(next(line for line in node.stdout if line.startswith("{")))
        stack.start(
            "serve",
            variables={"SSL_CERT_FILE": str(folder / "ca.pem")},
            oidc_issuer=started["issuer"],
            oidc_client_id="console",
            oidc_client_secret=_SECRET,
        )
        print(stack.url, file=node.stdin, flush=True)
        stack.site = started["site"]
        yield stack


@pytest.fixture
def tab(browser, company):
    """`with tab() as page`: in a browser of its own."""
    company.apply({"access": _ACCESS})

    @contextmanager
    def opened():
        with browser.new_context(base_url=company.site, ignore_https_errors=True) as context:
            yield context.new_page()

    return opened


def begin(page, address="/login"):
    page.goto(address)
    page.get_by_role("link", name="Use your company account").click()
    page.get_by_label("Who").wait_for()


def finish(page, who):
    with page.expect_navigation() as navigation:
        page.get_by_label("Who").fill(who)
        page.keyboard.press("Enter")
    return navigation.value


def session_of(page):
    return [each for each in page.context.cookies() if each["name"] == "splitjudge_session"]


def test_groups_give_roles_and_agents_and_a_change_reaches_an_open_session(tab, company):
    theirs = launch(company)
    plan = {"variants": [{"label": "a"}, {"label": "b"}]}
    company.apply({"experiments": [{"id": "ours", "agent": "shop-1"} | plan]})
    with tab() as page:
        begin(page, "/experiments/ours")
        finish(page, "ann shop staff unlisted")
        assert page.url == f"{company.site}/experiments/ours"
        assert [(each["secure"], each["httpOnly"]) for each in session_of(page)] == [(True, True)]
        expect(page.get_by_role("button", name="Set exposure").first).to_be_visible()

        # She reads every agent, and steers only her own.
        assert page.goto(f"/experiments/{theirs}").ok
        expect(page.get_by_role("button", name="Set exposure")).to_have_count(0)
        headers = {"x-csrf-token": page.locator("body").get_attribute("data-csrf")}
        for id, status in (theirs, 403), ("ours", 200):
            change = {"action": "set_exposure", "exposure": 50}
            answer = page.request.post(f"/api/eval/experiments/{id}", data=change, headers=headers)
            assert answer.status == status
        widened = {"access": [{"group": "shop", "role": "admin"}]}
        assert page.request.post("/api/eval/config", data=widened, headers=headers).status == 403
        assert company.sql(
            "SELECT FROM audit_log WHERE actor = %s AND subject = 'ours'", "oidc:ann@example.com"
        )

        page.goto("/keys")
        page.get_by_label("Name").fill("shop agent")
        press(page, "Make the key")
        key = company.client(dialog(page).locator("pre").text_content())
        assert key.get("/config").is_success and theirs not in key.get("/config").text
        press(dialog(page), "Done")
        press(page, "Revoke")
        press(dialog(page), "Revoke")
        expect(page.locator("#keys")).to_contain_text("Revoked")
        assert key.get("/config").status_code == 401

        company.apply({"access": _ACCESS[2:]})
        assert page.goto(f"/experiments/{theirs}").status == 403
        company.apply({"access": []})
        page.goto("/experiments/ours")
        assert urlsplit(page.url).path == "/login"


def test_a_reviewer_lands_on_the_queue_and_gets_no_further(tab, company):
    id = launch(company)
    with tab() as page:
        begin(page, "/")
        finish(page, "rey reviewers")
        assert page.url == f"{company.site}/review"
        assert page.locator("nav.tabs a").all_inner_texts() == ["Review"]
        page.get_by_role("row", name=id).get_by_role("link", name="Review").click()
        expect(page.get_by_role("link", name="Back to the queue")).to_be_visible()
        assert page.goto(f"/experiments/{id}").status == 403


def test_a_wrong_token_or_an_unlisted_person_gets_nothing(tab):
    refusals = {
        "bob unlisted": "in no group",
        "issuer staff": "'iss'",
        "audience staff": "'aud'",
        "nonce staff": "'nonce'",
        "no-nonce staff": "'nonce'",
        "expired staff": "expired",
        "signature staff": "signature",
        "unsigned staff": "algorithm",
        "overage staff": "too many groups",
    }
    with tab() as page:
        for who, why in refusals.items():
            page.goto("/login/oidc")
            assert finish(page, who).status == 403, who
            assert why in page.locator("main").text_content()
            assert session_of(page) == []
            page.context.clear_cookies()


def test_a_person_is_named_by_their_address_unless_it_is_unverified(tab):
    with tab() as page:
        for who, name in ("in-token", "in-token@example.com"), ("unverified staff",) * 2:
            page.goto("/login/oidc")
            finish(page, who)
            expect(page.locator("header.top")).to_contain_text(f"oidc:{name}")
            page.context.clear_cookies()


def test_an_answer_counts_once_and_only_in_the_browser_that_asked(tab):
    with tab() as page, tab() as other:
        begin(page)
        attempt = [each for each in page.context.cookies() if "attempt" in each["name"]]
        page.context.clear_cookies(name=attempt[0]["name"])
        assert finish(page, "ann staff").status == 403
        answer = page.url

        begin(other)
        assert other.goto(answer).status == 403
        page.context.add_cookies(attempt)
        for spoilt in "state=", "iss=":
            assert page.goto(answer.replace(spoilt, f"{spoilt}x")).status == 403
        assert session_of(page) == session_of(other) == []

        assert page.goto(answer).ok and session_of(page)
        other.context.add_cookies(attempt)
        assert other.goto(answer).status == 403
        assert "invalid_grant" in other.locator("main").text_content()
        assert session_of(other) == []


def test_a_sign_in_never_ends_on_another_site(tab, company):
    elsewhere = urlsplit(company.url).netloc
    with tab() as page:
        begin(page)
        finish(page, "ann staff")
        for start in "http://", "//", "/\\", "/\t/", " //":
            page.goto(f"/login/oidc?next={quote(start + elsewhere)}")
            assert page.url == f"{company.site}/"
