"""The app in a real browser. All but the first run share one server, and each leaves its library as it found it."""

import csv
import os
import re
import shutil
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import album
import pytest
from playwright.sync_api import expect, sync_playwright

from nscl_nl.index import Library

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
PATIENCE_MS = 90_000  # a busy machine may take this long to load the models

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium or Chrome on PATH")


class App:
    """`nscl ui` on `home/library`, which can be stopped and started on one port."""

    def __init__(self, home):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.home, self.address, self.library = home, f"http://127.0.0.1:{self.port}", Library(home / "library")
        (home / ".streamlit").mkdir()
        (home / ".streamlit" / "config.toml").write_text('[server]\naddress = "127.0.0.2"\n')  # ours must win

    def start(self):
        command = [Path(sys.executable).with_name("nscl"), "ui", "--port", str(self.port), "--library", "library"]
        variables = os.environ | {"XDG_STATE_HOME": str(self.home / "state")}
        self.process = subprocess.Popen(command, cwd=self.home, env=variables, stdout=subprocess.PIPE, text=True)
        self.printed = self.process.stdout.readline().split()[-1]
        return self

    def stop(self):
        self.process.kill()
        self.process.communicate()


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture(scope="module")
def app(album_folder, tmp_path_factory):
    home = tmp_path_factory.mktemp("app")
    shutil.copytree(album_folder / "library", home / "library")
    yield (app := App(home).start())
    app.stop()


@pytest.fixture
def visit(browser):
    """Opens the printed address in a new profile. Nothing in it may fail, or ask for anything from elsewhere."""
    contexts, faults = [], []

    def opened(app, path="/", **options):
        contexts.append(tabs := browser.new_context(base_url=app.address, **options))
        tabs.set_default_timeout(PATIENCE_MS)
        own = re.compile(rf"({app.address}/(?!x$)|blob:|data:)")  # `album.TRICKY` would ask for /x
        tabs.on("request", lambda request: own.match(request.url) or faults.append(request.url))
        tabs.on("weberror", lambda error: faults.append(error.error.stack))
        page = tabs.new_page()
        page.goto(f"{app.address}{path}{'&' if '?' in path else '?'}{app.printed.partition('?')[2]}")
        return page

    yield opened
    for tabs in contexts:
        tabs.close()
    assert faults == []


def sees(page, text):
    expect(page.get_by_text(text).first).to_be_visible()


def headline(page, text):
    expect(page.get_by_role("heading", name=text, exact=True)).to_be_visible()


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def follow(page, name):
    page.get_by_role("link", name=name).first.click()


def type_in(page, label, text):
    page.get_by_label(label, exact=True).fill(text)
    page.get_by_label(label, exact=True).press("Enter")


def search(page, text, count):
    type_in(page, "Search", text)
    headline(page, count)


def pick(page, *places):
    for place in places:
        page.locator(".tile .pick").nth(place).click()
    sees(page, f"{len(places)} picked")


def viewer(page):
    return page.get_by_role("dialog", name="Photo", exact=True)


def shows(page, name):
    expect(viewer(page).locator(".caption")).to_have_text(name)


def exported(page):
    with page.expect_download() as download:
        page.get_by_role("button", name="CSV").click()
    return list(csv.DictReader(Path(download.value.path()).read_text("utf-8-sig").splitlines()))


def test_back_and_forward_retrace_every_step(app, visit):
    page = visit(app)
    headline(page, f"{album.COUNT} photos")
    search(page, "a cup", "5 matches")
    search(page, "a cat", "3 matches")
    page.go_back()
    headline(page, "5 matches")
    expect(page.get_by_label("Search", exact=True)).to_have_value("a cup")
    page.go_forward()
    page.get_by_role("img", name=album.TRICKY).click()
    sees(viewer(page), "A match:")
    type_in(viewer(page), "Question", "How many cats are there?")
    expect(viewer(page).locator(".answer")).to_have_text("1")
    follow(page, "More like this photo")
    headline(page, f"Photos like {album.TRICKY}")
    expect(page.get_by_role("img", name="cat 2.jpg")).to_be_visible()
    expect(page.get_by_role("img", name=album.TRICKY)).to_have_count(0)
    page.reload()
    page.get_by_role("button", name="More like this").click()
    headline(page, f"{album.COUNT} photos")
    page.go_back()
    page.go_back()
    shows(page, album.TRICKY)
    page.go_back()
    expect(viewer(page)).to_be_hidden()
    follow(page, "Library")
    headline(page, "Folders")
    follow(page, "Photos")
    headline(page, "3 matches")
    page.go_back()
    headline(page, "Folders")
    search(page, "a cat left of a giraffe", "No match")
    sees(page, "but none left of a giraffe")
    headline(page, "Closest photos")
    page.go_back()
    headline(page, "Folders")


def test_position_order_filters_and_the_open_photo_survive_a_reload(app, visit):
    page = visit(app, "/explore")
    button(page, "Inside home").click()
    follow(page, "motorcycles")
    headline(page, "60 photos")
    page.get_by_role("combobox", name="Order").click()
    page.get_by_role("option", name="Oldest first").click()
    expect(page.locator(".tile img").first).to_have_attribute("alt", re.compile("^59.jpg, 6 January 2023"))
    page.get_by_label("Jump to a month").select_option(label="March 2024 (4)")
    page.wait_for_url(re.compile("at="))
    march = page.get_by_role("img", name="12.jpg, 4 March 2024")
    for tab in (page, page.context.new_page()):
        tab.goto(page.url)
        expect(tab.get_by_role("img", name="12.jpg, 4 March 2024")).to_be_in_viewport()
    tab.close()
    march.click()
    page.keyboard.press("ArrowRight")
    shows(page, "11.jpg")
    page.reload()
    shows(page, "11.jpg")
    page.keyboard.press("Escape")
    expect(page.get_by_role("link", name="11.jpg")).to_be_focused()
    for key in ("ArrowLeft", "Enter"):
        page.keyboard.press(key)
    shows(page, "12.jpg")
    page.keyboard.press("Escape")
    expect(march).to_be_in_viewport()
    search(page, "a motorcycle", "60 matches")  # which is more than the first look finds
    expect(page.get_by_role("heading", name="60 matches")).to_be_in_viewport()
    assert "folder=" in page.url and page.locator(".tile").count() < 60


def test_picks_are_seen_and_belong_to_their_search(app, visit, tmp_path):
    page = visit(app, "/?q=a+cat")
    pick(page, 0, 1)
    search(page, "a cup", "5 matches")
    expect(page.get_by_text("picked")).to_have_count(0)
    button(page, "Export").click()
    sees(page, "All 5 photos")
    assert [row["objects"] for row in exported(page)] == ["cup"] * 5  # though one has a copy
    type_in(page, "Copy into a folder", "~Desktop/x")
    sees(page, "Did you mean ~/Desktop/x?")
    page.go_back()
    sees(page, "2 picked")
    button(page, "Export").click()
    sees(page, "2 picked photos")
    assert len(exported(page)) == 2
    page.get_by_text("All 3 photos").click()
    type_in(page, "Copy into a folder", f'"{tmp_path}/my cats"')
    sees(page, f"Copied 3 photos to {tmp_path}/my cats")
    page.keyboard.press("Escape")
    button(page, "Clear picks").click()
    expect(page.get_by_role("checkbox", checked=True)).to_have_count(0)


def test_an_open_tab_and_unfinished_indexing_outlive_a_restart(app, visit, photos, tmp_path):
    page = visit(app, "/?q=a+cup")
    pick(page, 0, 2, 3)
    printed = app.printed
    app.stop()
    page.wait_for_function(
        "getComputedStyle(document.querySelector('.stApp'), '::after').content.includes('reconnect')"
    )

    def die(*_):
        raise KeyboardInterrupt

    (folder := tmp_path / "more").mkdir()
    shutil.copy(photos / "camera.png", folder)
    with suppress(KeyboardInterrupt):
        app.library.index(folder, progress=die)
    assert app.library.unfinished_run().unread == 1
    assert app.start().printed == printed
    sees(page, "Reading new photos")
    expect(page.locator(".st-key-indexing")).to_be_hidden()
    button(page, "Export").click()
    sees(page, "3 picked photos")
    type_in(page, "Copy into a folder", str(tmp_path / "out"))
    sees(page, "Copied 3 photos")
    assert (len([*(tmp_path / "out").iterdir()]), app.library.status().folders[folder]) == (3, 1)

    page.goto("/library")
    page.locator(f".st-key-folder-{os.fsencode(folder).hex()}").get_by_role("button", name="Remove").dblclick()
    button(page, "Remove the folder").dblclick()
    sees(page, f"Removed {folder}")
    expect(button(page, "Remove the folder")).to_be_hidden()
    assert len(app.library.folders()) == 2


def test_forgetting_is_safe_to_do_twice_and_can_be_undone(app, visit):
    page = visit(app, "/?q=a+cat")
    pick(page, 0)
    button(page, "Teach").click()
    page.get_by_label("New word").fill("Chelsea")
    button(page, "Learn it").dblclick()
    sees(page, "as a kind of cat")
    sees(page, "Read as: Chelsea")
    search(page, "a cup", "5 matches")
    page.locator(".tile a").first.click()
    expect(page.get_by_label("Word", exact=True)).to_have_value("cup")
    button(page, "It is not").dblclick()
    sees(page, "Not a match")

    page.goto("/words?word=Chelsea")
    (other := page.context.new_page()).goto("/words?word=Chelsea")
    for tab in (other, page):
        sees(tab, f"Yes: {album.TRICKY}")
        tab.get_by_role("button", name="Forget Chelsea").dblclick()
    for tab in (page, other):
        button(tab, "Yes, forget it").dblclick()
        sees(tab, "Forgot Chelsea.")
    assert [(word.name, word.counter_examples) for word in app.library.taught.all()] == [("cup", 1)]
    page.get_by_role("button", name="Bring back Chelsea").dblclick()
    sees(page, "Learned as a kind of cat, from 1 photo.")
    for word in ("Chelsea", "cup"):
        app.library.taught.forget(word, for_good=True)


def test_a_drive_goes_away_and_comes_back(app, visit, album_folder, move_away):
    page = visit(app, "/?q=a+cat")
    cat = page.get_by_role("img", name="cat 2.jpg")
    expect(cat).to_have_js_property("naturalWidth", 151)
    plug_in = move_away(album_folder / "drive")
    cat.click()
    sees(viewer(page), "Offline: its drive or folder is not there now")
    page.keyboard.press("Escape")
    expect(viewer(page)).to_be_hidden()
    page.reload()
    expect(page.locator(".tile").get_by_text("Offline")).to_have_count(3)
    expect(cat).to_have_js_property("naturalWidth", 151)

    (album_folder / "drive").mkdir()
    follow(page, "Library")
    page.get_by_role("button", name="Scan again").click()
    sees(page, "3 offline")
    sees(page, "An unplugged drive looks just like an emptied folder")
    plug_in()
    page.get_by_role("button", name="Scan again").click()
    expect(page.get_by_text("An unplugged drive")).to_be_hidden()
    move_away(album_folder / "drive/cat 2.jpg")
    follow(page, "Photos")
    expect(page.locator(".tile").get_by_text("Deleted")).to_have_count(1)
    expect(page.locator(".tile").get_by_text("Offline")).to_have_count(0)


def test_a_dark_phone_swipes_and_plays_a_video_from_its_moment(app, visit):
    phone = {"viewport": {"width": 375, "height": 700}, "has_touch": True, "color_scheme": "dark"}
    page = visit(app, "/?q=a+cat", **phone)
    page.get_by_role("img", name="cat 2.jpg").tap()
    sees(viewer(page), "A match:")
    expect(viewer(page).locator(".figure")).to_be_in_viewport(ratio=1)
    expect(viewer(page).locator(".box")).to_have_text("cat")
    expect(page.locator(".stApp")).to_have_css("background-color", "rgb(14, 17, 23)")
    finger = page.context.new_cdp_session(page)
    for kind, points in (("touchStart", [280]), ("touchMove", [200]), ("touchMove", [120]), ("touchEnd", [])):
        finger.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": 160} for x in points]})
    shows(page, "cat 3.jpg")
    page.goto("/?q=a+man+with+a+camera")
    page.get_by_role("img", name="Video clip.avi").tap()
    page.wait_for_function("document.querySelector('video')?.ended")
    assert page.locator("video").evaluate("video => video.currentTime") < 2  # the last second of six
    assert page.locator("[data-testid=stMain]").evaluate("main => main.scrollWidth <= main.clientWidth")


def test_asking(app, visit, tmp_path):
    page = visit(app, "/ask?find=a+cat")
    page.get_by_role("img", name="cat 2.jpg").click()
    page.get_by_label("Choices (optional)").fill("dog, cat")
    type_in(page, "Question", "Is it a cat or a dog?")
    expect(page.locator(".answer")).to_have_text("cat")
    type_in(page, "Question", "How many cats are there?")
    expect(page.locator(".answer")).to_have_text("1")
    page.go_back()
    expect(page.locator(".answer")).to_have_text("cat")
    button(page, "Another photo").click()
    page.get_by_role("button", name="Upload a photo").click()
    (tmp_path / "my cat.jpg").write_text("oops")
    page.locator("input[type=file]").set_input_files(tmp_path / "my cat.jpg")
    sees(page, "Cannot read my cat.jpg: damaged")


def test_asking_about_many_photos(app, visit):
    page = visit(app, "/?q=a+cat")
    button(page, "Ask each").click()
    type_in(page, "Question", "How many cats are there?")
    sees(page, "3 of 3 answered. 1: 3")
    expect(page.get_by_role("cell", name=album.TRICKY)).to_have_count(2)  # its picture and its name
    assert [row["answer"] for row in exported(page)] == ["1"] * 3
    page.keyboard.press("Escape")
    search(page, "Which countries have I been to?", "France, Italy")
    sees(page, "France: 30")
    search(page, "How many photos have cups?", "5")
    follow(page, "Show all these photos")
    headline(page, "5 matches")


def test_the_first_run(browser, visit, photos, tmp_path, request):
    request.addfinalizer((app := App(tmp_path).start()).stop)
    folder = shutil.copytree(photos, tmp_path / "My Photos" / "Kids'", ignore=shutil.ignore_patterns("[am]*"))
    (folder / "broken.jpg").write_text("oops")
    assert browser.new_page().goto(app.address).status == 403
    page = visit(app)
    expect(page).to_have_url(f"{app.address}/")
    type_in(page, "Folder of photos", str(tmp_path / "nowhere"))
    sees(page, "There is no folder")
    page.get_by_role("button", name="Browse").click()
    expect(page.get_by_text("There is no folder")).to_be_hidden()
    for name in ("My Photos", "Kids'"):
        page.get_by_role("button", name=name).click()
    expect(page.get_by_label("Folder of photos")).to_have_value(str(folder))
    button(page, "Index this folder").click()
    button(page, "Stop").click()
    follow(page, "Library")
    sees(page, "Indexing is unfinished")
    button(page, "Resume").click()
    sees(page, "broken.jpg: damaged")
    sees(page, "Last scan:")
    page.get_by_role("button", name="Exclusions").click()
    page.get_by_label("Leave out, one to a line").fill("c*.png")
    button(page, "Save and scan").click()
    sees(page, "3 removed")
    follow(page, "Photos")
    headline(page, "1 photo")
