"""How long the app takes to show a new query's first page, thumbnails included, beside the Python API.

python benchmarks/app_latency.py LIBRARY
"""

import shutil
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

from playwright.sync_api import sync_playwright

from nscl_nl.index import Library

PORT = "8617"
WARM_UP = "a green door"
QUERIES = ("a dog", "two people", "a chair left of a person", "a red car", "a beach without people", "a laptop",
           "a man holding a phone", "a kitchen", "at least three cars", "a person riding a horse")  # fmt: skip
SHOWN = """reading => document.body.innerText.includes("Read as: " + reading)
    && [...document.querySelectorAll("img")].every(image => image.complete)
    && !document.querySelector("[data-stale=true], [data-test-script-state=running]")"""


def main(path: str) -> None:
    library, readings, api, app = Library(path), {}, [], []
    for text in (WARM_UP, *QUERIES):
        started = time.perf_counter()
        readings[text] = library.search(text).reading
        api.append(time.perf_counter() - started)
    command = [str(Path(sys.executable).with_name("nscl")), "ui", "--library", path, "--port", PORT]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server, sync_playwright() as playwright:
        try:
            assert server.stdout
            address = server.stdout.readline().split()[-1]  # with its token
            page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            page.goto(f"{address}&q=a+cat")
            page.wait_for_function(SHOWN, arg="a cat", timeout=120_000)
            for text, reading in readings.items():
                page.get_by_role("textbox", name="Search").fill(text)
                started = time.perf_counter()
                page.keyboard.press("Enter")
                page.wait_for_function(SHOWN, arg=reading, polling=25)
                app.append(time.perf_counter() - started)
        finally:
            server.kill()
    for text, ours, shown in list(zip(readings, api, app, strict=True))[1:]:
        print(f"{text:28} API {ours:.2f} s, app {shown:.2f} s")
    print(f"{'median':28} API {median(api[1:]):.2f} s, app {median(app[1:]):.2f} s")


if __name__ == "__main__":
    main(sys.argv[1])
