"""The Content-Security-Policy. conftest.py also fails every other test that violates it."""


def test_every_page_loads_within_the_policy(admin, site):
    tabs = [
        f"/sites/{site.id}{tab}"
        for tab in [
            "",
            "/findings",
            "/urls",
            "/unlisted",
            "/segments",
            "/watchlists",
            "/time-to-index",
            "/sitemaps",
            "/activity",
            "/queue",
            "/publishing",
            "/publishing/setup",
            "/reports",
            "/settings",
        ]
    ]
    for page in [
        "/",
        "/setup",
        "/setup/alerts",
        "/setup/tokens",
        "/setup/credentials",
        *tabs,
        site.page_of(site.website.url + "guides/0"),
        "/signin",
    ]:
        admin.open(page)
        assert admin.driver.execute_script("return performance.getEntriesByType('navigation')[0].responseStatus") == 200
        assert admin.driver.execute_script("return typeof htmx") == "object"
        loaded = admin.driver.execute_script("return performance.getEntriesByType('resource').map((it) => it.name)")
        assert f"{admin.url}/assets/app.css" in loaded
        assert [address for address in loaded if not address.startswith(f"{admin.url}/")] == []
        assert admin.complaints() == [], page


def test_an_inline_script_is_stopped_and_noticed(admin):
    admin.driver.execute_script(
        "document.body.append(Object.assign(document.createElement('script'), {text: 'window.ran = true'}))"
    )
    [complaint] = admin.until("the violation", admin.complaints)
    assert "Content Security Policy" in complaint
    assert admin.driver.execute_script("return window.ran") is None
