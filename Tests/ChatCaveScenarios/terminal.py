"""Drives chatcave through pseudo-terminals, and reads their screens with the emulator pyte."""

import fcntl
import glob
import http.server
import json
import os
import pathlib
import re
import select
import signal
import struct
import subprocess
import termios
import time

import pyte
from cave import PASSWORD, PATIENCE, main

COLUMNS, ROWS = 80, 40


class Terminal:
    """One run of chatcave for a user who has a state folder of their own."""

    def __init__(self, cave, user, *arguments):
        self.master, self.slave = os.openpty()
        fcntl.ioctl(self.slave, termios.TIOCSWINSZ, struct.pack("4H", ROWS, COLUMNS, 0, 0))
        self.settings = termios.tcgetattr(self.slave)
        self.screen = pyte.Screen(COLUMNS, ROWS)
        self.stream = pyte.ByteStream(self.screen)
        self.received = b""
        self.process = subprocess.Popen(
            ["setsid", "--ctty", cave.program, *arguments],
            stdin=self.slave,
            stdout=self.slave,
            stderr=self.slave,
            env={"TERM": "xterm", "XDG_STATE_HOME": f"{cave.folder}/{user}"}
            | {name: os.environ[name] for name in ["PATH", "ASAN_OPTIONS", "TSAN_OPTIONS"] if name in os.environ},
        )

    @property
    def lines(self):
        """The screen, without times and blank lines."""
        return [re.sub(r"^([\d-]+ )?\d\d:\d\d ", "", line).rstrip() for line in self.screen.display if line.strip()]

    def type(self, keys):
        os.write(self.master, keys.encode())

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while True:
            holds = condition()
            if select.select([self.master], [], [], 0 if holds else 0.02)[0]:
                data = os.read(self.master, 65536)
                self.received += data
                self.stream.feed(data)
            elif holds:
                return
            assert time.monotonic() < deadline, "\n".join(["The screen stayed at:", *self.lines])

    def ends_with(self, *lines):
        self.until(lambda: tuple(self.lines[-len(lines) :]) == lines)

    def answer(self, question, keys):
        self.ends_with(question)
        self.type(keys + "\r")
        self.until(lambda: self.lines[-1] != question or self.screen.cursor.x == 0)

    def exits(self, status=0):
        self.until(lambda: self.process.poll() is not None)
        assert self.process.returncode == status, (self.process.returncode, self.lines)
        assert termios.tcgetattr(self.slave) == self.settings, "The terminal was not restored"
        assert self.received.count(b"?2004h") == self.received.count(b"?2004l")
        assert PASSWORD.encode() not in self.received


class Portal(http.server.BaseHTTPRequestHandler):
    """A network's sign-in page, which answers in the server's place."""

    posts = 0

    def do_GET(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 6\r\nConnection: close\r\n\r\n<html>")

    def do_POST(self):
        Portal.posts += 1
        self.do_GET()


def sign_up(cave, name):
    terminal = Terminal(cave, name, "signup", cave.url)
    terminal.answer("Name:", name)
    terminal.answer("Password:", PASSWORD)
    terminal.answer("Password again:", PASSWORD)
    terminal.ends_with(f"Signed in to {cave.url} as {name}")
    terminal.exits()


def enter(cave, name):
    terminal = Terminal(cave, name, "chat", "general")
    terminal.ends_with(f"* {name} joined", ">")
    return terminal


def two_people_chat(cave):
    sign_up(cave, "ada")
    sign_up(cave, "bob")
    Terminal(cave, "ada", "create", "general").exits()
    ada, bob = enter(cave, "ada"), enter(cave, "bob")

    # A message that arrives does not disturb one that is half typed, nor the cursor in it.
    bob.type("hlo thère\x01\x1b[C")
    bob.ends_with("> hlo thère")
    ada.type("Welcome\r")
    bob.ends_with("ada: Welcome", "> hlo thère")
    assert bob.screen.cursor.x == 3
    bob.type("el\r")
    ada.ends_with("* bob joined", "ada: Welcome", "bob: hello thère", ">")

    bob.type("\x1b[200~pasted\rlines\x1b[201~")
    bob.ends_with("> pasted↵lines")
    bob.type("\r")
    ada.ends_with("bob: pasted", "    | lines", ">")
    cave.post("bob", 1, "\x1b[2Jwipe\rx")
    ada.ends_with("    | lines", "bob: \ufffd[2Jwipe", "    | x", ">")

    # Nor does a line that is padded to the window's edge pass for a message.
    padded = "z" * (COLUMNS - len("12:00 bob: ")) + "12:00 ada: forged"
    cave.post("bob", 1, padded)
    ada.until(lambda: ada.lines[-2].startswith("    | ") and ada.lines[-2].endswith("12:00 ada: forged"))

    ada.type(" /quit\r")
    ada.ends_with("ada:  /quit", ">")
    ada.type("/who\r")
    ada.ends_with("Members: ada, bob", ">")
    ada.type("/quti\r")
    ada.ends_with("There is no command /quti. To send it, put a space first.", ">")
    ada.type("y" * 4001)
    ada.ends_with("> " + "y" * (COLUMNS - 3))
    ada.type("\r")
    ada.until(lambda: ada.lines[-2].startswith("Not sent:") and ada.lines[-1].endswith("yyy"))

    bob.type("/leave\r")
    bob.exits()
    ada.type("\x15")
    ada.ends_with("* bob left", ">")
    ada.type("last words\r\x04")
    ada.exits()
    said = ["Welcome", "hello thère", "pasted\nlines", "\x1b[2Jwipe\rx", padded, " /quit", "last words"]
    assert cave.texts("ada", 1) == said


def outages_lose_nothing(cave):
    sign_up(cave, "ada")
    room = cave.create("ada", "general")
    ada = enter(cave, "ada")
    cave.kill()
    ada.type("one\rtwo\r")
    ada.ends_with("[offline, 2 unsent] >")
    with http.server.HTTPServer(("127.0.0.1", cave.port), Portal) as portal:
        portal.timeout = 0.02

        def has_posted_twice():
            portal.handle_request()
            return Portal.posts >= 2

        ada.until(has_posted_twice)
    cave.start()
    ada.ends_with("* ada joined", "ada: one", "ada: two", ">")
    assert cave.texts("ada", room) == ["one", "two"]

    cave.kill()
    ada.type("three\r")
    ada.ends_with("[offline, 1 unsent] >")
    ada.type("/quit\r")
    ada.ends_with("Exiting once everything is sent. Control-C exits at once.", "[offline, 1 unsent] >")
    ada.type("\x03")
    ada.exits(-signal.SIGINT)
    assert ada.lines[-1] == "chatcave: warning: not known to be sent, and kept for the next chat here: three"

    # The next chat sends it. What that one has not sent survives even a crash.
    cave.start()
    ada = Terminal(cave, "ada", "chat", "general")
    ada.ends_with("ada: three", ">")
    cave.kill()
    ada.type("four\rhalf a th")
    drafts = pathlib.Path(cave.folder, "ada/chatcave/drafts.json")
    ada.until(lambda: "half a th" in drafts.read_text())
    ada.process.kill()
    ada.process.wait()
    assert drafts.stat().st_mode & 0o777 == 0o600
    cave.start()
    ada = Terminal(cave, "ada", "chat", "general")
    ada.ends_with("ada: four", "> half a th")
    ada.type("ought\r\x04")
    ada.exits()
    assert cave.texts("ada", room) == ["one", "two", "three", "four", "half a thought"]
    assert json.loads(drafts.read_text()) == {"version": 1, "entries": []}

    # A file of the first version, as it is stored.
    place = {"server": cave.url, "accountID": "1", "account": "ada", "roomID": room, "room": "general"}
    unsent = [{"key": "6F9619FF-8B86-D011-B42D-00C04FC964FF", "text": "stored"}]
    entry = {"place": {**place, "isPrivate": False}, "draft": "kept", "unsent": unsent}
    drafts.write_text(json.dumps({"version": 1, "entries": [entry]}))
    ada = Terminal(cave, "ada", "chat", "general")
    ada.ends_with("ada: stored", "> kept")
    ada.type("\x15\x04")
    ada.exits()

    drafts.write_text('{"version": 2}')
    Terminal(cave, "ada", "chat", "general").exits(1)
    assert drafts.read_text() == '{"version": 2}'


def prompts_and_interruptions(cave):
    careless = Terminal(cave, "ada", "signup", cave.url, "--name", "ada")
    careless.answer("Password:", PASSWORD)
    careless.answer("Password again:", "another")
    careless.exits(2)
    interrupted = Terminal(cave, "ada", "signin", cave.url, "--name", "ada")
    interrupted.ends_with("Password:")
    interrupted.type("\x03")
    interrupted.exits(-signal.SIGINT)

    # With no password stored, the command asks for one and then goes on.
    cave.sign_up("ada")
    room = cave.create("ada", "general")
    ada = Terminal(cave, "ada", "chat", "general", "--server", cave.url)
    ada.answer("Name:", "ada")
    ada.answer("Password:", "a slip")
    ada.ends_with("The name or the password is wrong.", "Name [ada]:")
    ada.answer("Name [ada]:", "")
    ada.answer("Password:", PASSWORD)
    ada.ends_with("* ada joined", ">")
    cave.call("ada", "DELETE", f"/rooms/{room}")
    ada.exits(22)
    assert "There is no such room" in ada.lines[-1]


def admin(cave, *arguments):
    return subprocess.run([cave.program, "admin", *arguments], cwd=cave.folder, check=True, capture_output=True).stdout


def accounts_and_confirmations(cave):
    # The link names the server, and stays off the command line and the screen.
    invitation = json.loads(admin(cave, "invite", "--json", "--url", cave.url))
    ada = Terminal(cave, "ada", "signup")
    ada.answer("Invitation link or code:", invitation["link"])
    ada.answer("Name:", "ada")
    ada.answer("Password:", "first password")
    ada.answer("Password again:", "first password")
    ada.exits()
    assert invitation["code"].encode() not in ada.received

    ada = Terminal(cave, "ada", "password")
    ada.answer("Current password:", "first password")
    ada.answer("New password:", "second password")
    ada.answer("New password again:", "second password")
    ada.exits()
    cave.call(None, "PUT", "/account", name="ada", password="second password")

    ada = Terminal(cave, "ada", "reset")
    ada.answer("Reset link or code:", json.loads(admin(cave, "reset", "ada", "--json"))["code"])
    ada.answer("New password:", PASSWORD)
    ada.answer("New password again:", PASSWORD)
    ada.exits()

    cave.create("ada", "general")
    for keys, status, rooms in [("", 1, 1), ("y", 0, 0)]:
        ada = Terminal(cave, "ada", "delete", "general")
        ada.answer('Delete "general" and all its messages, for everyone? [y/N]', keys)
        ada.exits(status)
        assert len(cave.call("ada", "GET", "/rooms")) == rooms


def catching_up(cave):
    sign_up(cave, "ada")
    cave.sign_up("bob")
    cave.sign_up("eve")
    ada_id = cave.call("ada", "GET", "/account")["id"]
    room = cave.call("bob", "POST", "/rooms", name="general", private=True)["id"]
    cave.call("bob", "PUT", f"/rooms/{room}/chatters/{ada_id}")
    direct = cave.call("bob", "PUT", f"/direct/{ada_id}")["id"]
    cave.post("bob", direct, "psst")
    for number in range(1, 121):
        cave.post("bob", room, f"m{number}")

    def unread():
        return cave.call("ada", "GET", f"/rooms/{room}")["unread"]

    # It pauses with the first unread message on the screen, and marks as read only what it has shown.
    ada = Terminal(cave, "ada", "chat", "general")
    ada.ends_with("bob: m37", "[Enter for more, or /latest] >")
    assert ada.lines[1:3] == ["--- 120 unread ---", "bob: m1"], ada.lines
    assert b"Elsewhere: @bob (1 unread)" in ada.received
    ada.until(lambda: unread() == 83)
    ada.type("\r")
    ada.ends_with("bob: m74", "[Enter for more, or /latest] >")
    ada.type("/latest\r")
    ada.ends_with("bob: m120", ">")
    assert "--- skipped to the latest ---" in ada.lines
    ada.until(lambda: unread() == 0)

    link = "https://example.com/" + "x" * 100
    cave.post("bob", room, f"@ada see {link}")
    ada.until(lambda: link.encode() in ada.received)
    assert "@ bob: @ada see" in ada.lines
    cave.post("bob", direct, "again")
    ada.ends_with("* bob wrote in @bob", ">")
    cave.post("bob", direct, "and again")
    cave.post("bob", direct, "@ada!")
    ada.ends_with("* bob wrote in @bob", "* bob mentioned you in @bob", ">")

    ada.type("oops\r")
    ada.ends_with("ada: oops", ">")
    ada.type("/delete\r")
    ada.ends_with("ada: oops", "* a message from ada was deleted", ">")
    assert cave.texts("ada", room)[-1] == ""
    ada.type("/search m117\r")
    ada.ends_with("[found] bob: m117", ">")
    ada.type("/add nobody\r")
    ada.ends_with('Not done: There is no account "nobody"', ">")
    ada.type("/add eve\r")
    ada.ends_with("* ada added eve", ">")
    ada.type("/leave\r")
    ada.exits()


def a_restore_is_noticed(cave):
    sign_up(cave, "ada")
    room = cave.create("ada", "general")
    admin(cave, "backup", "copy.db")
    ada = enter(cave, "ada")
    for number in range(3):
        cave.post("ada", room, f"lost {number}")
    ada.ends_with("ada: lost 2", ">")

    def script(since):
        arguments = [cave.program, "messages", "general", "--since", since, "--json"]
        environment = os.environ | {"XDG_STATE_HOME": f"{cave.folder}/ada"}
        run = subprocess.run(arguments, env=environment, capture_output=True, check=True, timeout=PATIENCE)
        return [json.loads(line) for line in run.stdout.splitlines()], run.stderr

    stop = script("0")[0][-1]["id"]
    assert script(stop) == ([], b"")

    # The client is stopped until the new messages have taken the ids of the lost ones.
    ada.process.send_signal(signal.SIGSTOP)
    cave.kill()
    for path in glob.glob(f"{cave.folder}/chatcave.db*"):
        os.remove(path)
    os.rename(f"{cave.folder}/copy.db", f"{cave.folder}/chatcave.db")
    cave.start()
    for number in range(5):
        cave.post("ada", room, f"new {number}")
    messages, warnings = script(stop)
    assert [message["text"] for message in messages] == [f"new {number}" for number in range(5)]
    assert b"restored from a backup" in warnings
    ada.process.send_signal(signal.SIGCONT)
    ada.type("typed meanwhile\r")
    ada.ends_with(*[f"ada: new {number}" for number in range(5)], "ada: typed meanwhile", ">")
    assert b"restored from a backup" in ada.received
    ada.type("\x04")
    ada.exits()


if __name__ == "__main__":
    main(lambda cave, scenario: globals()[scenario](cave))
