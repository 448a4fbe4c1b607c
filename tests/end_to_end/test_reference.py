from playwright.sync_api import expect

from tests.end_to_end.driving import eventually
from tests.end_to_end.installation import Installation


def test_the_reference_shows_and_makes_a_call_with_nothing_blocked_by_the_policy(chromium, tmp_path):
    with Installation(tmp_path) as site:
        site.start("web", ["web"])
        eventually(lambda: site.is_healthy("?only=web"), 120)
        [user], page, faults = site.add_users(), chromium.new_page(), []
        page.context.add_cookies(
            [{"name": name, "value": value, "url": site.address} for name, value in user.cookies.items()]
        )
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.goto(f"{site.address}/api/docs/")
        page.locator("[data-tag=catalogues]").click(timeout=120_000)
        page.locator("#operations-catalogues-catalogues_create .opblock-summary-control").click()
        page.get_by_role("button", name="Try it out").click()
        page.locator("textarea").fill('{"name": "Plates"}')
        page.get_by_role("button", name="Execute").click()
        expect(page.locator(".live-responses-table")).to_contain_text("201", timeout=60_000)
        assert (user.api("catalogues/")["results"][0]["name"], faults) == ("Plates", [])
