"""Sessions and their forms."""


def test_a_stranger_is_sent_to_sign_in(browser, site):
    browser.open(f"/sites/{site.id}/urls")
    assert browser.path == "/signin"
    assert site.id not in browser.driver.page_source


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
