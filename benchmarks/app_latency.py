"""How quickly the app responds in Chromium.

    python benchmarks/app_latency.py enlarge PHOTOS NEW_FOLDER COUNT    makes 12-megapixel copies to index
    python benchmarks/app_latency.py dress LIBRARY PHOTOS    gives a library of large_library.py's some thumbnails
    python benchmarks/app_latency.py search LIBRARY    a new query's first photos, and the viewer's next photo
    python benchmarks/app_latency.py scroll LIBRARY    opening the timeline, and frames while it scrolls

Times are taken inside the page, from the key press to the first frame in which the pictures are there.
"""

import math
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path
from statistics import median

import numpy as np
from PIL import Image, ImageChops
from playwright.sync_api import Page, sync_playwright

from nscl_nl.index import Library, thumbnails
from nscl_nl.index.store import Store

PORT = "8617"
PIXELS, GRAIN, QUALITY = 4032 * 3024, 18, 92  # with this grain a JPEG has about the 3 MB of a phone's
WARM_UP = "a green door"
QUERIES = ("a dog", "two people", "a chair left of a person", "a red car", "a beach without people", "a laptop",
           "a man holding a phone", "a kitchen", "at least three cars", "a person outdoors")  # fmt: skip
STEPS, LOOK_MS = 15, 500  # through the viewer, and how long each photo is looked at

TIMED = """(condition, argument) => window.timed = new Promise((resolve) => addEventListener("keydown", (press) => {
    const check = () =>
        condition(argument) ? resolve((performance.now() - press.timeStamp) / 1000) : requestAnimationFrame(check);
    requestAnimationFrame(check);
}, { once: true, capture: true }))"""
# Every thumbnail in the window has arrived, and the grid holds this search's best photo first.
GRID_SHOWN = """([reading, first]) => document.querySelector(".st-key-headline")?.textContent.includes(reading)
    && (!first || document.querySelector(".tile")?.dataset.id == first)
    && [...document.querySelectorAll(".tile img")].every(
        (image) => image.naturalWidth || image.getBoundingClientRect().top > innerHeight)"""
NEXT_SHOWN = """(before) => { const image = document.querySelector(".viewer .sharp");
    return image && image.src !== before && image.complete && image.naturalWidth }"""
FRAMES = """async ([pixels, frames]) => {
    const [scroller, times] = [document.querySelector("[data-testid=stMain]"), []];
    while (times.length <= frames) {
        times.push(await new Promise(requestAnimationFrame));
        scroller.scrollTop += pixels || scroller.scrollHeight / frames;
    }
    return times.slice(1).map((time, k) => time - times[k]);
}"""


def enlarge(photos: str, new_folder: str, count: str) -> None:
    Path(new_folder).mkdir(parents=True)
    longest = 2 * math.isqrt(PIXELS)
    grain = Image.fromarray(np.random.default_rng(0).integers(0, GRAIN, (longest, longest, 3), np.uint8))
    for file in sorted(Path(photos).iterdir())[: int(count)]:
        image = Image.open(file).convert("RGB")
        scale = math.sqrt(PIXELS / (image.width * image.height))
        large = image.resize((round(image.width * scale), round(image.height * scale)), Image.Resampling.BILINEAR)
        ImageChops.add(large, grain.crop((0, 0, *large.size))).save(Path(new_folder, file.name), quality=QUALITY)


def dress(library: str, photos: str) -> None:
    store, files = Store(Path(library)), sorted(Path(photos).iterdir())
    first_made: dict[Path, Path] = {}
    for photo, file in zip(store.files.photos_in(), cycle(files)):
        target = thumbnails.file_for(store, store.key_since(photo, 0) or b"")
        target.parent.mkdir(parents=True, exist_ok=True)
        if first_made.setdefault(file, target) == target:
            target.write_bytes(thumbnails.made_from(file))
        else:
            target.hardlink_to(first_made[file])


@contextmanager
def app(library: str) -> Iterator[Page]:
    """Once the server has loaded its models."""
    command = [str(Path(sys.executable).with_name("nscl")), "ui", "--library", library, "--port", PORT]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server, sync_playwright() as playwright:
        try:
            assert server.stdout
            address = server.stdout.readline().split()[-1]  # with its token
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(viewport={"width": 1440, "height": 900}, base_url=address)
            page.set_default_timeout(120_000)
            page.goto(f"{address}&q={WARM_UP}")
            page.get_by_text("Read as:").wait_for()
            yield page
        finally:
            server.kill()


def seconds_after(page: Page, key: str, condition: str, argument: object) -> float:
    page.evaluate(f"argument => {{ ({TIMED})({condition}, argument) }}", argument)
    page.keyboard.press(key)
    return page.evaluate("window.timed")


def search(path: str) -> None:
    library, expected, api, shown = Library(path), [], [], []
    library.search(WARM_UP)
    for text in QUERIES:
        started = time.perf_counter()
        results = library.search(text)
        api.append(time.perf_counter() - started)
        expected.append([results.reading, results.hits[0].id if results.hits else None])
    with app(path) as page:
        for text, awaited in zip(QUERIES, expected, strict=True):
            page.get_by_label("Search", exact=True).fill(text)
            page.wait_for_timeout(LOOK_MS)
            shown.append(seconds_after(page, "Enter", GRID_SHOWN, awaited))
        page.locator(".tile a").first.click()
        steps = []
        for _ in range(STEPS):
            page.wait_for_timeout(LOOK_MS)
            steps.append(seconds_after(page, "ArrowRight", NEXT_SHOWN, page.locator(".sharp").evaluate("e => e.src")))
    for text, ours, theirs in (*zip(QUERIES, api, shown, strict=True), ("median", median(api), median(shown))):
        print(f"{text:28} API {ours:.2f} s, app {theirs:.2f} s, allowed {1.5 * ours + 0.3:.2f} s")
    print(f"The next photo, sharp: median {median(steps):.3f} s, slowest {max(steps):.3f} s")


def scroll(path: str) -> None:
    with app(path) as page:
        started = time.perf_counter()
        page.get_by_role("link", name="Photos").click()
        page.get_by_label("Jump to a month").wait_for()
        print(f"{page.locator('.heading').inner_text()}, shown in {time.perf_counter() - started:.2f} s")
        for name, pixels in (("2,400 pixels a second", 40), ("Dragged from top to bottom", 0)):
            page.wait_for_timeout(LOOK_MS)
            times = page.evaluate(FRAMES, [pixels, 300])
            spread = f"median {median(times):.0f} ms, 99th percentile {np.percentile(times, 99):.0f} ms"
            print(f"{name}: frames take {spread}; {page.locator('.tile').count()} tiles exist")


if __name__ == "__main__":
    commands: tuple[Callable[..., None], ...] = (enlarge, dress, search, scroll)
    {command.__name__: command for command in commands}[sys.argv[1]](*sys.argv[2:])
