"""Sessions and their forms."""


def test_a_stranger_is_sent_to_sign_in_and_then_on_to_the_link(browser, api, site):
    link = f"/sites/{site.id}/urls?status=indexed"
    browser.open(link)
    assert browser.path.startswith("/signin")
    assert site.website.url not in browser.driver.page_source
    browser.fill("[name=token]", api.token)
    browser.follow("Sign in")
    assert browser.path == link


def test_the_sign_in_leads_to_no_other_site(browser):
    for elsewhere in ["//elsewhere.test/", "https://elsewhere.test/", "/%5Celsewhere.test"]:
        browser.open(f"/signin?next={elsewhere}")
        assert browser.value("[name=next]") == "/"


def test_a_session_that_ends_in_a_form_loses_no_input(admin, api, site):
    admin.open(f"/sites/{site.id}/settings")
    admin.fill("[name=name]", "Typed before")
    admin.driver.delete_all_cookies()
    admin.press("Save settings")
    admin.wait_for("Your session has ended")
    old = admin.value("[name=csrf]")
    with admin.other_tab():
        admin.sign_in(api.token)
    admin.until("the new session", lambda: admin.value("[name=csrf]") != old)
    admin.press("Save settings")
    admin.wait_for("Saved.", ".result")
    assert api.get(f"/v1/sites/{site.id}")["name"] == "Typed before"


def test_an_unknown_path_is_a_page(admin):
    admin.open("/no/such/page")
    assert "There is no such page." in admin.text()


def test_a_wrong_token_is_refused(browser):
    browser.sign_in("not-the-token")
    assert "That token is not valid" in browser.text("[role=alert]")
    assert browser.driver.get_cookies() == []


def test_signing_in_gives_a_cookie_that_scripts_cannot_read(browser, api):
    browser.sign_in(api.token)
    assert (browser.path, browser.text("h1")) == ("/", "Portfolio")
    [cookie] = browser.driver.get_cookies()
    assert (cookie["httpOnly"], cookie["sameSite"]) == (True, "Lax")
    assert api.token not in cookie["value"]


def test_signing_out_ends_the_session(admin):
    admin.follow("Sign out")
    admin.open("/")
    assert admin.path == "/signin"


def test_a_form_needs_its_token(admin, api, site):
    def paused():
        return api.get(f"/v1/sites/{site.id}")["paused"]

    admin.open(f"/sites/{site.id}")
    status, _ = admin.fetch("POST", f"/sites/{site.id}/actions", action="pause")
    assert (status, paused()) == (403, False)
    admin.follow("Pause")
    assert paused()
