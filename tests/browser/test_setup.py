"""From an empty data folder to a working agency, and the forms on the way."""

import json

from harness import mail
from harness.api import Api
from harness.sandbox import Website

USER = "ann@agency.test"


def make_token(admin, name, role, sites):
    admin.fill("#new [name=name]", name)
    admin.find(f"#new [value={role}]").click()
    for site in sites:
        admin.find(f"#new [name=site][value='{site}']").click()
    admin.press("Make a token")
    admin.wait_for(f"The token {name} ", "#made")
    return admin.text("#made code")


def test_a_newcomer_sets_up_an_agency_in_the_browser_alone(browser, empty_server, sandbox, tmp_path):
    admin, user = browser, sandbox.do("user", email=USER)
    for website in [Website(sandbox, user) for _ in range(30)]:
        website.sitemap(website.pages("guides", 2))
    sandbox.do("invite", channel="C0ALERTS")

    admin.follow("Set up the first site")
    client = sandbox.do("oauth_client", project="agency", redirect_uris=[admin.text("#redirect-uri")])
    (tmp_path / "client.json").write_text(json.dumps(client))
    admin.find("[data-fills=client]").send_keys(str(tmp_path / "client.json"))
    admin.until("the file to be read", lambda: admin.value("[name=client]"))
    admin.follow("Connect Google")
    admin.follow("Allow")
    assert "7 days" in admin.text()
    admin.follow("Add the ticked sites")
    assert "Added 30 sites" in admin.text()

    with mail.serving(auth_required=True) as mailbox:
        form = admin.unfold("#add-slack")
        admin.fill("#add-slack [name=token]", sandbox.slack_token)
        admin.follow("Try and store", form)
        form = admin.unfold("#add-mail")
        server = {"host": "127.0.0.1", "port": mailbox.port, "user": mail.USER, "password": mail.PASSWORD}
        for name, text in (server | {"from": mail.USER}).items():
            admin.fill(f"#add-mail [name={name}]", str(text))
        admin.follow("Try and store", form)
        admin.fill("[name=channel]", "C0ALERTS")
        admin.fill("[name=to]", "mistyped@agency.test")
        admin.press("Only set")
        admin.wait_for("E-mail to mistyped@agency.test", "#sites")
        admin.fill("[name=to]", "The Team <team@agency.test>")
        admin.find("[name=replace_recipients]").click()
        admin.press("Set, and send a test message")
        admin.wait_for("the test message was taken")
        [message] = mailbox.take()
    assert "Test message" in message["subject"]
    [posted] = [message for message in sandbox.do("slack_messages") if message["channel"] == "C0ALERTS"]
    assert "Test message" in posted["text"]
    assert "and 29 other sites" in posted["text"]
    assert admin.text("#sites").count("E-mail to team@agency.test") == 30
    assert "untried" not in admin.text("#sites")

    admin.follow("3. People")
    ids = [box.get_attribute("value") for box in admin.all("#new [name=site]")]
    colleague = Api(empty_server.url, make_token(admin, "colleague", "editor", ids[:2]))
    customer = Api(empty_server.url, make_token(admin, "client", "viewer", ids[2:3]))
    assert [site["id"] for site in customer.get("/v1/sites")["items"]] == ids[2:3]
    assert colleague.request("POST", f"/v1/sites/{ids[0]}/notes", {"day": "2026-03-02", "text": "x"}).status == 201

    admin.follow("Portfolio")
    with admin.in_place():
        admin.until("every site's verdicts", lambda: admin.text().count("100.0%") == 30, seconds=150)

    sandbox.do("revoke_sign_ins")
    empty_server.run(ids[0])
    admin.open("/")
    assert len(admin.all(".refused")) == 1
    admin.follow("Reconnect")
    admin.follow("Allow")
    stats = f"/v1/sites/{ids[0]}/stats"
    admin.until("the problem's end", lambda: "credential_rejected" not in empty_server.call("GET", stats).text)


def test_cancelling_at_google_stores_nothing(admin, api, sandbox):
    before = api.get("/v1/credentials")
    admin.open("/setup")
    admin.fill("[name=client]", json.dumps(sandbox.do("oauth_client", project="agency")))
    admin.follow("Connect Google")
    admin.follow("Cancel")
    assert "Access was not given" in admin.text()
    assert api.get("/v1/credentials") == before


def test_from_a_key_file_to_verdicts(admin, api, sandbox, tmp_path):
    key = sandbox.do("account", name="agency", project="browser-test")
    picked, other = Website(sandbox, key), Website(sandbox, key)
    picked.sitemap(picked.pages("guides", 3) + picked.pages("drafts", 1, "crawled"))
    key_file = tmp_path / "key.json"
    key_file.write_text(json.dumps(key))

    admin.follow("Set-up")
    form = admin.unfold("#add-google")
    admin.fill("#add-google [name=name]", "agency")
    admin.find("[data-fills=key]").send_keys(str(key_file))
    admin.until("the file to be read", lambda: admin.value("[name=key]"))
    admin.follow("Try and store", form)
    assert "PRIVATE KEY" not in admin.driver.page_source
    admin.find(f"[name=site][value*='{other.url}']").click()
    admin.follow("Add the ticked sites")
    ids = {site["url"]: site["id"] for site in api.get("/v1/sites")["items"]}
    assert other.url not in ids

    admin.open(f"/sites/{ids[picked.url]}")
    assert "No URLs yet" in admin.text()
    admin.follow("Run now")
    admin.wait_for("75.0%", ".tiles")


def test_a_credential_is_tried_replaced_only_after_a_question_and_deleted(admin, api, sandbox, site):
    def stored():
        return {it["name"]: it["updated_by"] for it in api.get("/v1/credentials")["items"]}

    admin.open("/setup/credentials")
    form = admin.unfold("#add-slack")
    admin.fill("#add-slack [name=name]", "Team bot")
    admin.fill("#add-slack [name=token]", "xoxb-mistyped")
    admin.press("Try and store", form)
    admin.wait_for("invalid_auth")
    assert "team-bot" not in stored()
    admin.follow("Store it anyway")
    alerts = {"slack": {"credential": "team-bot", "channel": "C1"}}
    api.call("PATCH", f"/v1/sites/{site.id}", {"name": "Acme", "alerts": alerts})

    form = admin.unfold("#add-slack")
    admin.fill("#add-slack [name=name]", "team-bot")
    admin.fill("#add-slack [name=token]", sandbox.slack_token)
    admin.press("Try and store", form)
    admin.wait_for("Replacing it affects 1 site: Acme.")
    sandbox.do("invite", channel="C1")
    assert not api.call("POST", f"/v1/sites/{site.id}/alerts/test").json()["items"][0]["ok"]
    admin.follow("Replace it")
    assert api.call("POST", f"/v1/sites/{site.id}/alerts/test").json()["items"][0]["ok"]

    api.call("PATCH", f"/v1/sites/{site.id}", {"alerts": {"slack": None}})
    admin.open("/setup/credentials")
    admin.find("[aria-label='Delete team-bot']").click()
    admin.driver.switch_to.alert.accept()
    admin.until("the deletion", lambda: "team-bot" not in stored())


def test_a_key_that_sees_nothing_replaces_no_working_one_unwarned(admin, api, sandbox):
    working = sandbox.do("account", name="working", project="browser-test")
    api.call("PUT", "/v1/credentials/working", {"kind": "google", "key": working})
    own = Website(sandbox, working)
    own.sitemap(own.pages("guides", 1))
    api.add_site("served", own, credential="working")
    api.run("served")

    admin.open("/setup")
    form = admin.unfold("#add-google")
    admin.fill("#add-google [name=name]", "working")
    admin.fill("[name=key]", json.dumps(sandbox.do("account", name="blind", project="browser-test")))
    admin.press("Try and store", form)
    admin.wait_for("It sees no property of 1 site")


def test_recipients_for_many_sites_are_added_and_an_older_tab_erases_none(admin, api, website):
    def recipients():
        return api.get("/v1/sites/mailed")["alerts"]["email"]["to"]

    def set_for_the_team():
        admin.choose("select[name=email]", "post")
        admin.fill("[name=to]", "team@agency.test")
        admin.find("[name=site][value=mailed]").click()
        admin.press("Only set")

    server = {"kind": "smtp", "url": "smtp://127.0.0.1:1", "from": "iw@agency.test"}
    api.call("PUT", "/v1/credentials/post", server)
    api.add_site("mailed", website, name="Mailed", alerts={"email": {"credential": "post", "to": ["old@acme.test"]}})
    admin.open("/setup/alerts")
    api.call("PATCH", "/v1/sites/mailed", {"alerts": {"email": {"to": ["client@acme.test"]}}})
    set_for_the_team()
    admin.wait_for("Someone has changed the alerts of Mailed")
    assert recipients() == ["client@acme.test"]

    admin.open("/setup/alerts")
    set_for_the_team()
    admin.wait_for("Set for 1 site.")
    assert recipients() == ["client@acme.test", "team@agency.test"]

    admin.find("[name=replace_recipients]").click()
    admin.press("Only set")
    admin.until("the replacement", lambda: recipients() == ["team@agency.test"])
    api.call("PATCH", "/v1/sites/mailed", {"alerts": {"email": None}})


def test_a_test_for_many_sites_reaches_only_those_who_were_typed(admin, api, website):
    with mail.serving() as mailbox:
        server = {"kind": "smtp", "url": f"smtp://127.0.0.1:{mailbox.port}", "from": "iw@agency.test"}
        api.call("PUT", "/v1/credentials/relay", server)
        api.add_site("tested", website, alerts={"email": {"credential": "relay", "to": ["cmo@acme.test"]}})
        admin.open("/setup/alerts")
        assert not admin.find("[name=replace_recipients]").is_selected()
        admin.choose("select[name=email]", "relay")
        admin.fill("[name=to]", "team@agency.test")
        admin.find("[name=site][value=tested]").click()
        admin.press("Set, and send a test message")
        admin.wait_for("the test message was taken")
        assert [message.recipients for message in mailbox.take()] == [["team@agency.test"]]


def test_a_credentials_sites_move_to_another_once_that_has_access(admin, api, sandbox):
    keys = {name: sandbox.do("account", name=name, project="browser-test") for name in ("leaver", "heir")}
    for name, key in keys.items():
        api.call("PUT", f"/v1/credentials/{name}", {"kind": "google", "key": key})
    websites = {site: Website(sandbox, keys["leaver"]) for site in ("moved-1", "moved-2")}
    for site, website in websites.items():
        api.add_site(site, website, credential="leaver")
        api.run(site)

    def move():
        admin.choose("[aria-label='The credential for the sites of leaver']", "heir")
        admin.find("[aria-label='Move the sites of leaver']").click()
        admin.driver.switch_to.alert.accept()

    admin.open("/setup/credentials")
    move()
    admin.wait_for("sees no property of 2 sites")
    for website in websites.values():
        sandbox.do("grant", key=keys["heir"], property=website.url, level="siteOwner")
    move()
    admin.until("the move", lambda: {api.get(f"/v1/sites/{site}")["credential"] for site in websites} == {"heir"})


def test_a_pasted_table_is_previewed_and_its_sitemaps_are_no_sites(admin, api, website):
    before = len(api.get("/v1/sites")["items"])
    admin.open("/setup")
    admin.fill("[name=list]", f"Acme Ltd,{website.url},{website.url}map/sitemap.xml\nnonsense")
    admin.choose("select[name=credential]", "google")
    admin.press("Preview")
    admin.wait_for("1 new site. Nothing is added yet.")
    assert "Line 2: This line has no site's address" in admin.text()
    assert len(api.get("/v1/sites")["items"]) == before
    admin.follow("Add the ticked sites")
    [added] = [site for site in api.get("/v1/sites")["items"] if site["url"].startswith(website.url)]
    assert (added["name"], added["credential"]) == ("Acme Ltd", "google")
    assert added["sitemaps"] == [f"{website.url}map/sitemap.xml"]


def test_a_second_token_gets_none_of_the_firsts_sites_and_a_double_click_keeps_its_secret(admin, api, website):
    for site in ["first", "second"]:
        api.add_site(site, website, name=site.title())
    admin.open("/setup/tokens")
    make_token(admin, "one", "editor", ["first"])
    admin.fill("#new [name=name]", "Sam Müller")
    admin.find("#new [value=second]").click()
    admin.driver.execute_script("const it = arguments[0]; it.click(); it.click()", admin.find("[value=create]"))
    admin.wait_for("The token sam-muller is for a viewer of Second.", "#made")
    assert [site["id"] for site in Api(api.url, admin.text("#made code")).get("/v1/sites")["items"]] == ["second"]


def test_an_older_tab_gives_a_token_no_site_back(admin, api, website):
    for site in ["kept", "taken", "given"]:
        api.add_site(site, website)
    api.call("POST", "/v1/tokens", {"name": "changed", "sites": ["kept", "taken"], "role": "editor"})
    admin.open("/setup/tokens")
    api.call("PATCH", "/v1/tokens/changed", {"sites": ["kept"], "role": "viewer"})
    form = admin.unfold("#token-changed details")
    admin.find("#token-changed [name=site][value=given]").click()
    admin.follow("Save", form)
    [token] = [token for token in api.get("/v1/tokens")["items"] if token["name"] == "changed"]
    assert (token["sites"], token["role"]) == (["kept", "given"], "viewer")

    admin.press("Revoke", admin.find("#token-changed"))
    admin.driver.switch_to.alert.accept()
    admin.until("the token to go", lambda: not admin.all("#token-changed"))
