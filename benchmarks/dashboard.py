"""What an analyst waits for in Chromium, alone and among ten."""

import shutil
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from statistics import median

import psutil
from playwright.sync_api import Browser, Page, expect, sync_playwright

from benchmarks.measuring import seconds
from benchmarks.public_tables import TABLES, parser
from ndt_core import analyze
from ndt_core.runs.execution.order import waiting_jobs
from ndt_core.runs.store import Store
from tests.ui.driver import Server, go, new_page, press, settle, upload, verdict

VISITORS, THEIR_REPEATS = 10, 10


def until(page: Page, text: str) -> None:
    """Playwright's own waits look ever less often, which would add to the times."""
    page.wait_for_function("text => document.body.textContent.includes(text)", arg=text, polling=25)


def prepared(browser: Browser, server: Server, file: Path, seed: int, repeats: int = 30) -> Page:
    """Its own seed keeps each run out of the cache."""
    page = new_page(browser)
    page.set_default_timeout(900_000)
    page.goto(server.url)
    upload(page, file)
    page.get_by_text("More settings").click()
    for name, value in (("Seed", seed), ("Repetitions", repeats)):
        page.get_by_role("spinbutton", name=name).fill(str(value))
        page.keyboard.press("Enter")
        settle(page)
    return page


def launch_times(page: Page) -> tuple[float, float]:
    """From the click to the first curve, and to the verdict."""
    page.get_by_role("button", name="Launch").hover()
    start = time.perf_counter()
    page.mouse.down()
    page.mouse.up()
    until(page, "gamma* =")
    first = time.perf_counter() - start
    until(page, "Margin: the smallest gain")
    return first, time.perf_counter() - start


def opening(page: Page, link: str) -> Callable[[], None]:
    def reopen() -> None:
        page.goto(link)
        until(page, "gamma* =")

    return reopen


def refit(page: Page) -> float:
    slider = page.get_by_role("slider").first
    slider.focus()
    start = time.perf_counter()
    page.keyboard.press("End")
    page.wait_for_function(
        "() => [...document.querySelectorAll('*')].some(node =>"
        " node.shadowRoot?.querySelectorAll('.decision').length > 20)",
        polling=25,
    )
    return time.perf_counter() - start


def watch_memory(server: Server, peaks: list[int], over: threading.Event) -> None:
    process = psutil.Process(server.process.pid)
    while not over.wait(0.5):
        with suppress(psutil.Error):
            peaks.append(sum(each.memory_info().rss for each in (process, *process.children(recursive=True))))


def alone(browser: Browser, server: Server, file: Path) -> tuple[Page, bool]:
    times = []
    for seed in range(100, 104):  # the first warms the server
        page = prepared(browser, server, file, seed)
        times.append(launch_times(page))
        settle(page)
        if seed < 103:
            page.context.close()
    first, whole = map(median, zip(*times[1:], strict=True))
    print(f"First curve after {first:.2f} s, verdict after {whole:.1f} s ({first / whole:.2f})")
    go(page, "Trees", "Trees for")
    print(f"The rounds slider redraws 30 sparse rounds in {refit(page):.2f} s")
    go(page, "Results", "Churn in")
    return page, first <= whole / 10


def unfinished(store: Store) -> bool:
    with store.database.reading() as connection:
        return bool(waiting_jobs(connection))


def step_aside(browser: Browser) -> None:
    """The crowd's browsers would be on computers of their own, so they get only the processor time that is left."""
    for each in browser.new_browser_cdp_session().send("SystemInfo.getProcessInfo")["processInfo"]:
        with suppress(psutil.Error):
            for thread in psutil.Process(each["id"]).threads():
                psutil.Process(thread.id).nice(19)


def crowded(browser: Browser, server: Server, file: Path, reader: Page) -> bool:
    reopen = opening(reader, reader.url)
    pages = [prepared(browser, server, file, seed, THEIR_REPEATS) for seed in range(VISITORS)]
    idle, peaks, over = seconds(reopen, 5), [0], threading.Event()
    threading.Thread(target=watch_memory, args=(server, peaks, over), daemon=True).start()
    store = Store(f"sqlite:///{server.home}/runs.sqlite")
    start, busy = time.perf_counter(), []
    for page in pages:
        press(page, "Launch")
    step_aside(browser)
    while unfinished(store):
        busy.append(seconds(reopen))
        reader.goto("about:blank")
        reader.wait_for_timeout(4000)
    spent = time.perf_counter() - start
    over.set()
    for seed, page in enumerate(pages):
        verdict(page).wait_for()
        expected = analyze(file, "Churn", seed=seed, repeats=THEIR_REPEATS).summary()["verdict"]["text"]
        expect(verdict(page)).to_contain_text(expected)
    print(f"{VISITORS} runs at once: all right after {spent:.0f} s, in {max(peaks) / 1e6:,.0f} MB")
    print(
        f"A finished run opens in {idle:.2f} s when idle; meanwhile in {median(busy):.2f} s "
        f"({median(busy) / idle:.1f} times), at worst {max(busy):.2f} s ({max(busy) / idle:.1f} times) of {len(busy)}"
    )
    return max(busy) <= 3 * idle and max(peaks) < 1.5e9


def main() -> None:
    file = parser(__doc__).parse_args().data.resolve() / str(TABLES["churn"].file)
    with tempfile.TemporaryDirectory() as home, closing(Server(home)) as server, sync_playwright() as playwright:
        own, crowd = (playwright.chromium.launch(executable_path=shutil.which("chromium")) for _ in range(2))
        reader, quick = alone(own, server, file)
        steady = crowded(crowd, server, file, reader)
    sys.exit(not (quick and steady))


if __name__ == "__main__":
    main()
