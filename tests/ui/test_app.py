"""The app in a real browser, from an empty library to an export."""

import csv
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path
from urllib.parse import urljoin

import pytest
from playwright.sync_api import expect, sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
TRICKY = "![x](x) <img src=x> **cat**.png"

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium or Chrome on PATH")


class App:
    """`nscl ui`, which can be stopped and started on one port."""

    def __init__(self, home):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.home, self.address = home, f"http://127.0.0.1:{self.port}"
        (home / ".streamlit").mkdir()
        (home / ".streamlit" / "config.toml").write_text('[server]\naddress = "127.0.0.2"\n')  # ours must win

    def start(self):
        """The address that it prints."""
        command = [Path(sys.executable).with_name("nscl"), "ui", "--port", str(self.port), "--library", "library"]
        variables = os.environ | {"XDG_STATE_HOME": str(self.home / "state")}
        self.process = subprocess.Popen(command, cwd=self.home, env=variables, stdout=subprocess.PIPE, text=True)
        return self.process.stdout.readline().split()[-1]

    def stop(self):
        self.process.kill()
        self.process.communicate()


@pytest.fixture
def app(tmp_path):
    yield (app := App(tmp_path))
    app.stop()


def search(page, text):
    box = page.get_by_role("textbox", name="Search")
    box.fill(text)
    box.press("Enter")


def test_first_run_search_why_teach_export_and_ask(app, photos, tmp_path):
    printed, address = app.start(), app.address
    folder = shutil.copytree(photos, tmp_path / "photos")
    (folder / "chelsea.png").rename(folder / TRICKY)
    shutil.copy(folder / "coffee.png", folder / "coffee copy.png")
    (folder / "broken.jpg").write_text("oops")
    expect.set_options(timeout=90_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        tabs, stranger = browser.new_context(), browser.new_page()
        assert stranger.goto(address).status == 403
        asked = []
        tabs.on("request", lambda request: asked.append(request.url))
        page = tabs.new_page()
        page.goto(printed)
        expect(page).to_have_url(f"{address}/")
        page.get_by_label("Folder of photos").fill(str(tmp_path / "nowhere"))
        page.get_by_role("button", name="Index this folder").click()
        expect(page.get_by_text("There is no folder")).to_be_visible()
        page.get_by_label("Folder of photos").fill(str(folder))
        page.get_by_role("button", name="Index this folder").click()
        expect(page.get_by_text("There is no folder")).to_be_hidden()
        page.close()  # indexing goes on

        page = tabs.new_page()
        page.goto(f"{address}/library")
        expect(page.get_by_text("6 indexed, 1 already known, 1 skipped")).to_be_visible()
        expect(page.get_by_text("broken.jpg: damaged")).to_be_visible()

        page.goto(f"{address}/?q=a+spoon+right+of+a+cup")
        expect(page.get_by_text("1 match", exact=True)).to_be_visible()
        expect(page.get_by_text("(+1)")).to_be_visible()
        thumbnail = page.locator("[class*=st-key-grid] img").first.get_attribute("src")
        assert [each.goto(urljoin(address, thumbnail)).status for each in (stranger, tabs.new_page())] == [403, 200]
        page.bring_to_front()
        page.get_by_role("button", name="Why?").first.click()
        expect(page.get_by_role("dialog").get_by_text("spoons right of a cup")).to_be_visible()
        page.get_by_role("button", name="More like this cup").click()
        expect(page.get_by_text("Read as: like a part of")).to_be_visible()

        other = tabs.new_page()
        other.goto(f"{address}/?q=a+giraffe")
        expect(other.get_by_text("No match", exact=True)).to_be_visible()
        search(other, "a cat left of a giraffe")
        expect(other.get_by_text("but none left of a giraffe")).to_be_visible()
        expect(other.get_by_text("Closest photos")).to_be_visible()
        search(other, "dogs on 03/04/2020")
        expect(other.get_by_text("could be day/month or month/day")).to_be_visible()

        search(page, "a cat")
        expect(page.get_by_text(TRICKY)).to_be_visible()
        expect(page).to_have_url(f"{address}/?q=a+cat")
        page.get_by_text("Pick", exact=True).first.click()
        page.get_by_role("button", name="Teach (1)").click()
        page.get_by_label("New word").fill("Chelsea")
        page.get_by_role("button", name="Learn it").click()
        expect(page.get_by_text("as a kind of cat")).to_be_visible()
        expect(page.get_by_text("Read as: Chelsea")).to_be_visible()
        expect(page.get_by_text("1 match", exact=True)).to_be_visible()

        page.get_by_role("button", name="Export").click()
        with page.expect_download() as download:
            page.get_by_role("button", name="CSV").click()
        rows = csv.DictReader(Path(download.value.path()).read_text("utf-8-sig").splitlines())
        assert [(row["path"], row["objects"]) for row in rows] == [(str(folder / TRICKY), "Chelsea")]

        search(page, "a cup")
        page.get_by_role("button", name="Why?").first.click()
        page.get_by_role("button", name="This is not cup").click()
        expect(page.get_by_text("No match", exact=True)).to_be_visible()

        page.goto(f"{address}/words")
        page.get_by_role("combobox").click()
        page.get_by_role("option", name="Chelsea").click()
        expect(page.get_by_text(f"Yes: {TRICKY}")).to_be_visible()
        page.get_by_role("button", name="Forget Chelsea").click()
        page.get_by_role("button", name="Yes, forget it").dblclick()
        expect(page.get_by_text("Forgot Chelsea.")).to_be_visible()
        page.get_by_role("button", name="Undo forgetting").click()
        page.get_by_role("button", name="Bring back Chelsea").click()
        expect(page.get_by_text("Learned as a kind of cat, from 1 photo.")).to_be_visible()

        page.goto(f"{address}/ask")
        page.get_by_text("Upload", exact=True).click()
        page.locator("input[type=file]").set_input_files(photos / "chelsea.png")
        page.get_by_label("Question").fill("Is there a giraffe?")
        page.get_by_role("button", name="Ask", exact=True).click()
        expect(page.locator(".headline")).to_have_text("no")
        expect(page.get_by_text("Answered by the program")).to_be_visible()

        app.stop()
        assert app.start() == printed
        page.goto(f"{address}/library")
        expect(page.get_by_text("Skipped files")).to_be_visible()
        assert [url for url in asked if not url.startswith((address, "blob:", "data:")) or url.endswith("/x")] == []
