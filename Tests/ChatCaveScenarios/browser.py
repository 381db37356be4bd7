"""Drives the web app in Chromium. If CHATCAVE_SCREENSHOTS names a folder, pictures of each stage go there."""

import os
import shutil
import time

from cave import PASSWORD, PATIENCE, main
from playwright.sync_api import expect, sync_playwright

DESKTOP = {"viewport": {"width": 1040, "height": 660}}
PHONE = {"viewport": {"width": 375, "height": 660}, "is_mobile": True, "has_touch": True}
MARKUP = "<img src=x onerror=alert(1)> <b>&amp;</b>"

faults: list[str] = []


def require(condition, fault):
    """For the page's events, in whose handlers a failed assertion would not end the scenario."""
    if not condition:
        faults.append(str(fault))


def store_and_lose_the_answer(route):
    if route.request.method == "POST":
        route.fetch()
        route.abort()
    else:
        route.fallback()


class Person:
    """Someone with a browser profile of their own."""

    def __init__(self, browser, cave, name, device=DESKTOP):
        self.name = name
        self.context = browser.new_context(**device)
        self.page = self.context.new_page()
        self.page.set_default_timeout(PATIENCE * 1000)
        self.page.on("pageerror", lambda error: require(False, error))
        self.page.on("dialog", lambda dialog: require(False, dialog.message))
        # Refused requests are logged too, and the scenarios cause them on purpose.
        self.page.on("console", lambda line: require("Failed to load resource" in line.text, line.text))
        self.page.on("request", lambda request: require(request.url.startswith(cave.url), request.url))
        self.page.on("response", lambda reply: require("www-authenticate" not in reply.headers, reply.url))
        self.page.goto(cave.url)
        self.bubbles = self.page.locator("#messages .bubble")
        self.pending = self.page.locator("#pending li")
        self.banner = self.page.get_by_text("reach the server. Trying again")
        self.draft = self.page.get_by_role("textbox", name="Message")

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def submit(self, action, password=PASSWORD):
        self.page.get_by_label("Name", exact=True).fill(self.name)
        self.page.get_by_label("Password").fill(password)
        self.button(action).click()

    def open(self, room):
        self.page.get_by_role("link", name=room).click()

    def say(self, text):
        self.draft.fill(text)
        self.draft.press("Enter")

    def sees(self, text):
        expect(self.page.get_by_text(text).locator("visible=true").first).to_be_visible()

    def tab_to(self, target):
        expect(target).to_be_visible()
        for _ in range(30):
            if target.evaluate("element => element === document.activeElement"):
                return
            self.page.keyboard.press("Tab")
        raise AssertionError(f"Tab does not reach {target}")

    def press(self, target):
        self.tab_to(target)
        self.page.keyboard.press("Enter")

    def look(self, stage):
        overflow = "[document.documentElement, scroller].some(one => one.scrollWidth > one.clientWidth)"
        assert not self.page.evaluate(overflow), f"The page scrolls sideways at {stage}"
        for scheme in ["dark", "light"] if (folder := os.environ.get("CHATCAVE_SCREENSHOTS")) else []:
            self.page.emulate_media(color_scheme=scheme)
            self.page.screenshot(path=f"{folder}/{stage}-{self.name}-{scheme}.png", animations="disabled")


def two_people_chat(browser, cave):
    cave.sign_up("Linus")
    for name in ["Lunch", "Release 2.0", "Design"]:
        cave.create("Linus", name)
    ada, grace = Person(browser, cave, "Ada"), Person(browser, cave, "Grace", PHONE)
    for person in ada, grace:
        person.button("Create an account").click()
        person.submit("Sign up", "short")
        expect(person.page.locator("#gate-error")).to_contain_text("password")
        person.look("gate")
        person.submit("Sign up")
        person.sees("Release 2.0")
        person.look("rooms")

    ada.button("New room").click()
    for name in ["Lunch", "Engine room"]:
        ada.page.get_by_label("Room name").fill(name)
        ada.button("Create").click()
        ada.sees("has that name" if name == "Lunch" else "Ada joined")
    grace.page.reload()
    grace.open("Engine room")
    grace.sees("not in this room")
    grace.look("invitation")
    expect(grace.button("Delete room")).to_be_hidden()
    grace.button("Join room").click()
    ada.sees("Grace joined")
    ada.sees("2 members")

    talk = [
        (ada, "Morning! Did the overnight run finish?"),
        (grace, "It did. Forty thousand transfers, and not one lost 🎉"),
        (grace, "I found a moth in the relay, though."),
        (ada, "An actual bug? Tape it into the logbook."),
        (ada, "Then let's ship before lunch."),
        (grace, "On it."),
    ]
    for count, (person, text) in enumerate(talk, 1):
        person.say(text)
        for reader in ada, grace:
            expect(reader.bubbles).to_have_text([text for _, text in talk[:count]])
    for person in ada, grace:
        expect(person.pending).to_have_count(0)
        expect(person.page.locator(".own .bubble")).to_have_text([text for who, text in talk if who is person])
        person.look("chat")
    ada.button("Members").click()
    expect(ada.page.locator("#members bdi")).to_have_text(["Ada", "Grace"])
    ada.look("members")
    ada.button("Close").click()

    # Users' text stays text, in a message, a chatter's name and a room's, and however long it is.
    stranger = cave.sign_up(MARKUP)
    cave.create(MARKUP, MARKUP)
    cave.call(MARKUP, "PUT", f"/rooms/4/chatters/{stranger}")
    cave.post(MARKUP, 4, MARKUP + "w" * 300)
    for person in ada, grace:
        expect(person.bubbles.last).to_have_text(MARKUP + "w" * 300)
        expect(person.page.locator(".byline bdi").last).to_have_text(MARKUP)
        expect(person.page.locator("#other-rooms bdi").first).to_have_text(MARKUP)
        expect(person.page.locator("img[src=x]")).to_have_count(0)
        person.look("markup")
    assert ada.page.evaluate("try { document.body.innerHTML = '<p>'; false } catch { true }")
    assert "TrustedHTML" in faults.pop()

    ada.say("x" * 4001)
    ada.sees("Not sent.")
    ada.button("Edit").click()
    expect(ada.draft).to_have_value("x" * 4001)
    expect(ada.bubbles.last).to_be_in_viewport()

    grace.button("Leave room").click()
    ada.sees("Grace left")
    grace.button("Join room").click()
    expect(grace.bubbles).to_have_count(len(talk) + 1)
    ada.button("Delete room").click()
    ada.look("delete")
    ada.button("Delete").click()
    grace.sees("“Engine room” has been deleted.")
    expect(grace.page.get_by_role("link", name="Engine room")).to_have_count(0)

    ada.button("Sign out").click()
    ada.submit("Sign in", "not the one")
    ada.sees("wrong")
    assert ada.context.cookies() == []
    ada.submit("Sign in")
    ada.sees("Come on in")


def outages_lose_nothing(browser, cave):
    cave.sign_up("Ada")
    room = cave.create("Ada", "General")
    ada = Person(browser, cave, "Ada", PHONE)
    ada.page.clock.install()
    ada.page.reload()
    ada.submit("Sign in")
    ada.open("General")
    ada.say("before")
    expect(ada.bubbles).to_have_text(["before"])

    cave.kill()
    expect(ada.banner).to_be_visible()
    ada.say("one")
    ada.say("two")
    expect(ada.pending).to_have_text(["oneWaiting to send…", "twoWaiting to send…"])
    ada.look("offline")
    # With the page's timers stopped, only the button can make it try again.
    ada.page.clock.pause_at(time.time() + 3600)
    cave.start()
    ada.page.locator("#retry").dispatch_event("click")
    expect(ada.bubbles).to_have_text(["before", "one", "two"])
    expect(ada.banner).to_be_hidden()
    ada.page.clock.resume()

    ada.page.route("**/messages", store_and_lose_the_answer, times=1)
    with ada.page.expect_response(lambda reply: reply.request.method == "POST"):
        ada.say("once")

    cave.kill()
    ada.say("after signing in")
    ada.context.clear_cookies()
    cave.start()
    ada.sees("Your session has ended")
    ada.submit("Sign in")
    said = ["before", "one", "two", "once", "after signing in"]
    expect(ada.bubbles).to_have_text(said)
    expect(ada.pending).to_have_count(0)
    assert cave.texts("Ada", room) == said

    # Where events do not get through, polling does.
    ada.page.route("**/events", lambda route: route.fulfill(status=404))
    with ada.page.expect_response("**/messages?since=*"):
        ada.page.reload()
    cave.post("Ada", room, "polled")
    expect(ada.bubbles).to_have_text([*said, "polled"])
    expect(ada.banner).to_be_hidden()


def many_tabs_and_second_tries(browser, cave):
    cave.sign_up("Ada")
    ada = Person(browser, cave, "Ada")
    expect(ada.button("Sign in")).to_be_visible()
    cave.kill()
    ada.submit("Sign in")
    expect(ada.page.locator("#gate-error")).to_contain_text("reach the server")
    # Nothing is trying again, so no banner may say so.
    assert ada.banner.is_hidden()
    cave.start()
    ada.button("Sign in").click()

    ada.button("New room").click()
    ada.page.get_by_label("Room name").fill("🇳🇴 Oslo")
    ada.page.route("**/rooms", store_and_lose_the_answer)
    ada.button("Create").click()
    expect(ada.page.locator("#create-error")).to_contain_text("reach the server")
    ada.page.unroute("**/rooms")
    ada.button("Create").click()
    ada.sees("Ada joined")
    expect(ada.page.locator("#room-avatar")).to_have_text("🇳🇴")

    def set_hidden(page, is_hidden):
        """Under Playwright every tab counts as visible."""
        script = """value => {
            Object.defineProperty(document, "hidden", { value, configurable: true });
            document.dispatchEvent(new Event("visibilitychange"));
        }"""
        page.evaluate(script, is_hidden)

    # There are more tabs than the browser has connections.
    tab, said = ada.page, []
    for number in range(7):
        set_hidden(tab, True)
        tab = ada.context.new_page()
        tab.goto(ada.page.url)
        said.append(f"to tab {number}")
        expect(tab.get_by_text("Ada joined").first).to_be_visible()
        cave.post("Ada", 1, said[-1])
        expect(tab.locator("#messages .bubble")).to_have_text(said)
    set_hidden(ada.page, False)
    expect(ada.bubbles).to_have_text(said)


def keyboard_alone_and_history(browser, cave):
    cave.sign_up("Linus")
    room = cave.create("Linus", "Archive")
    old = [f"message {number}" for number in range(120)]
    for text in old:
        cave.post("Linus", room, text)
    ada = Person(browser, cave, "Ada")
    keyboard = ada.page.keyboard
    ada.press(ada.button("Create an account"))
    keyboard.type("Ada")
    keyboard.press("Tab")
    keyboard.type(PASSWORD + "\n")
    ada.press(ada.page.get_by_role("link", name="Archive"))
    expect(ada.button("Join room")).to_be_focused()
    keyboard.press("Enter")
    expect(ada.draft).to_be_focused()
    expect(ada.bubbles).to_have_text(old[-49:])
    expect(ada.bubbles.last).to_be_in_viewport()

    ada.press(ada.button("Show earlier messages"))
    expect(ada.bubbles).to_have_text(old[-99:])
    expect(ada.bubbles.nth(50)).to_be_in_viewport()
    ada.press(ada.button("Show earlier messages"))
    expect(ada.bubbles).to_have_text(old)
    expect(ada.button("Show earlier messages")).to_be_hidden()

    # A new message does not pull away someone who is reading earlier ones.
    cave.post("Linus", room, "new")
    expect(ada.bubbles.last).to_have_text("new")
    expect(ada.bubbles.last).not_to_be_in_viewport()
    ada.look("history")
    ada.press(ada.button("New messages"))
    expect(ada.bubbles.last).to_be_in_viewport()

    ada.tab_to(ada.draft)
    for line in "abcde":
        keyboard.type(line, delay=30)
        keyboard.press("Shift+Enter")
    keyboard.type("end", delay=30)
    expect(ada.bubbles.last).to_be_in_viewport()
    keyboard.press("Enter")
    expect(ada.bubbles).to_have_count(122)
    assert cave.texts("Linus", room)[-1] == "a\nb\nc\nd\ne\nend"

    ada.press(ada.button("New room"))
    keyboard.type("Mine\n")
    expect(ada.page).to_have_title("Mine · ChatCave")
    expect(ada.draft).to_be_focused()
    ada.press(ada.button("Delete room"))
    ada.press(ada.button("Delete"))
    ada.sees("Come on in")
    ada.press(ada.button("Sign out"))
    expect(ada.page.get_by_label("Name", exact=True)).to_be_focused()


def run(cave, scenario):
    expect.set_options(timeout=PATIENCE * 1000)
    flags = [
        "--disable-background-networking",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        "--no-proxy-server",
    ]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium") or "chromium", args=flags)
        globals()[scenario](browser, cave)
        browser.close()
    assert not faults, faults


if __name__ == "__main__":
    main(run)
