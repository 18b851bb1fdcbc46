"""Every page keeps markup as text, has no dead link, fits its window and passes axe's rules."""

import pytest

from splitjudge.api.console.site import PAGES
from tests.api.console.hostile import plant

pytestmark = pytest.mark.slow

_WINDOWS = [({"width": 1280, "height": 800}, "light"), ({"width": 360, "height": 700}, "dark")]
# Dialogs and folded parts are checked too. A dialog that is not modal leaves the page in view.
_UNFOLD = "() => document.querySelectorAll('details, main dialog').forEach(x => x.open = true)"
# These list other tests' things too, with links of the same kinds as the planted ones have.
_LISTS = ("/", "/prompts", "/agents", "/review", "/assignments", "/system")
_LINKS = "() => [...document.links].map(each => each.href.split('#')[0])"
_VIOLATIONS = """async () => (await axe.run({resultTypes: ["violations"]})).violations
    .map(rule => [rule.id, rule.nodes[0].html, rule.nodes[0].failureSummary])"""


def test_every_page_is_safe_accessible_and_no_wider_than_a_phone(page, site, model):
    from axe_playwright_python.sync_playwright import Axe

    planted, faults = plant(site, model) | {"/login": []}, []
    axe = Axe().axe_script
    routes = [route for module in PAGES for route in module.router.routes if "GET" in route.methods]
    paths = [address.partition("?")[0] for address in planted]
    routes = [
        each for each in routes if not each.path.startswith("/login/")
    ]  # These only redirect.
    assert [each.path for each in routes if not any(map(each.path_regex.match, paths))] == []
    # A hidden page does not refresh itself, which would fold it again.
    page.add_init_script("Object.defineProperty(document, 'hidden', {value: true})")
    links = set()
    for address, texts in planted.items():
        assert page.goto(address).ok
        assert page.locator("[data-injected]").count() == 0, address
        shown = page.locator("main").text_content()
        assert [text for text in texts if text not in shown] == [], address
        is_shared = address.partition("?")[0] in _LISTS and "user=" not in address
        links.update(e for e in page.evaluate(_LINKS) if "data-injected" in e or not is_shared)
        page.evaluate(_UNFOLD)
        page.evaluate(axe)
        for size, colours in _WINDOWS:
            page.set_viewport_size(size)
            page.emulate_media(color_scheme=colours)
            if page.evaluate("document.documentElement.scrollWidth") > size["width"]:
                faults.append((address, size["width"], "too wide"))
            faults += [(address, size["width"], *each) for each in page.evaluate(_VIOLATIONS)]
    faults += [(link, "does not answer") for link in links if not page.request.get(link).ok]
    assert not faults, "\n".join(map(str, faults))
