"""What an analyst waits for: a finished run on a busy server, or with --browser a whole run in Chromium."""

import asyncio
import secrets
import shutil
import sys
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path
from statistics import median

import psutil
from playwright.sync_api import Browser, Page, expect, sync_playwright

from benchmarks.light_page import LightPage
from benchmarks.public_tables import TABLES, parser
from ndt_core.analysis.analyze import analyze_table
from ndt_core.analysis.source import Source
from ndt_core.models.families.adtree.family import MAX_ROUNDS
from ndt_core.reading.reader import load_table
from ndt_core.runs.access import RunHandle
from ndt_core.runs.run import Run
from ndt_core.runs.store import Store
from ndt_core.study.problem import make_problem
from ndt_core.study.settings import Settings
from ndt_core.tables.table import Table
from tests.ui.driver import Server, go, new_page, settle, upload

PAGES, OWNERS, RUNS_EACH = 25, 3, 2
MOST_SLOWDOWN = 5


def until(page: Page, text: str) -> None:
    """Playwright's own waits look ever less often, which would add to the times."""
    page.wait_for_function("text => document.body.textContent.includes(text)", arg=text, polling=25)


def prepared(browser: Browser, server: Server, file: Path, seed: int) -> Page:
    """Its own seed keeps each run out of the cache."""
    page = new_page(browser)
    page.set_default_timeout(900_000)
    expect.set_options(timeout=60_000)  # a new server is still loading its libraries
    page.goto(server.url)
    upload(page, file)
    page.get_by_text("More settings").click()
    page.get_by_role("spinbutton", name="Seed").fill(str(seed))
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


# Resolves, once the next drawing has been painted, with the milliseconds since the mouse button was let go.
NEXT_DRAWING = """() => {
  const roots = [...document.querySelectorAll("*")].map((node) => node.shadowRoot);
  const tree = () => roots.find((root) => root?.querySelector(".decision"))?.querySelector("svg");
  const drawn = () => (tree() ?? document.querySelector(".card"))?.textContent;
  const before = drawn();
  addEventListener("pointerup", () => (window.letGo = performance.now()), { capture: true, once: true });
  window.redrawn = new Promise((done) => {
    const painted = () => done(performance.now() - letGo);
    const look = () => (drawn() && drawn() !== before ? setTimeout(painted) : requestAnimationFrame(look));
    look();
  });
}"""


def slider_seconds(page: Page, rounds: int) -> float:
    """Drag the first slider to this many rounds, and time the drawing from the moment that it is let go."""
    slider = page.get_by_test_id("stSlider").first
    track, thumb = slider.bounding_box(), slider.get_by_test_id("stSliderThumbValue").bounding_box()
    assert track and thumb
    height = thumb["y"] + thumb["height"] + 8
    page.mouse.move(thumb["x"] + thumb["width"] / 2, height)
    page.mouse.down()
    page.mouse.move(track["x"] + track["width"] * (rounds - 1) / (MAX_ROUNDS - 1), height, steps=3)
    page.evaluate(NEXT_DRAWING)
    page.mouse.up()
    milliseconds: float = page.evaluate("() => window.redrawn")
    settle(page)
    return milliseconds / 1000


def edit_seconds(page: Page, points: int) -> float:
    """Set the first line's points, and time the card from the moment that the button is let go."""
    page.get_by_role("spinbutton").first.fill(str(points))
    page.evaluate(NEXT_DRAWING)
    page.get_by_role("button", name="Set the points").click()
    milliseconds: float = page.evaluate("() => window.redrawn")
    settle(page)
    return milliseconds / 1000


def alone(browser: Browser, server: Server, file: Path) -> bool:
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
    page.get_by_text("Sparse ADTree").first.click()
    settle(page)
    first_move, *later = (slider_seconds(page, rounds) for rounds in (30, 10, 25, 15, 20))
    print(
        f"The rounds slider redraws 30 sparse rounds in {first_move:.2f} s, then other sizes in {median(later):.2f} s"
    )
    page.get_by_role("radio", name="Scorecard").click()
    page.get_by_text("Edit this card").click()
    settle(page)
    first_edit, *further = (edit_seconds(page, points) for points in range(31, 36))
    print(f"An edit of the card redraws in {first_edit:.2f} s, and further ones in {median(further):.2f} s")
    return first <= whole / 10


def megabytes(server: Server) -> float:
    """Of the server and all its workers."""
    process, total = psutil.Process(server.process.pid), 0
    for each in (process, *process.children(recursive=True)):
        with suppress(psutil.Error):
            total += each.memory_info().rss
    return total / 1e6


def unfinished(store: Store, runs: list[Run]) -> bool:
    return any(store.job(run).progress().state in ("waiting", "running") for run in runs)


def page_of(server: Server, run: Run, secret: str | None = None) -> LightPage:
    return LightPage(server.port, "results", f"run={run.link}", secret or secrets.token_hex(24))


async def opening_time(server: Server, run: Run) -> float:
    page = page_of(server, run)
    seconds = await page.seconds_to_open()
    if page.errors or not page.has_verdict:
        sys.exit(f"The finished run did not open: {page.errors}")
    return seconds


async def crowded(server: Server, store: Store, table: Table, repeats: int) -> tuple[list[Run], bool]:
    """Time a finished run's page while other pages follow a queue of runs. Returns those runs, and whether all held."""
    owners = [secrets.token_hex(24) for _ in range(OWNERS)]

    def launch(seed: int, owner: str) -> Run:
        problem = make_problem(table, Settings("Churn", repeats=repeats, seed=seed))
        return store.launch(table, problem, Source("churn.csv"), owner)

    finished = launch(100, owners[0])
    while unfinished(store, [finished]):
        await asyncio.sleep(0.5)
    idle = median([await opening_time(server, finished) for _ in range(8)][1:])  # the first fills the caches

    start, launchers = time.perf_counter(), owners * RUNS_EACH
    runs = [launch(seed, owner) for seed, owner in enumerate(launchers)]
    lists = [LightPage(server.port, "runs", "", owner) for owner in owners]
    watchers = [page_of(server, run, owner) for run, owner in zip(runs, launchers, strict=True)]
    watchers += [page_of(server, runs[guest % len(runs)]) for guest in range(PAGES - len(lists) - len(watchers))]
    visits = []
    for page in (*watchers, *lists):
        visits.append(asyncio.create_task(page.stay()))
        await page.until_drawn(visits[-1])

    busy, peak = [], 0.0
    while unfinished(store, runs):
        busy.append(await opening_time(server, finished))
        peak = max(peak, megabytes(server))
        await asyncio.sleep(0.3)
    spent, deadline = time.perf_counter() - start, time.perf_counter() + 30
    while not all(page.has_verdict for page in watchers) and time.perf_counter() < deadline:
        await asyncio.sleep(0.2)
    dropped = sum(not visit.cancel() for visit in visits)
    await asyncio.gather(*visits, return_exceptions=True)
    if not busy:
        sys.exit("The runs ended before all pages were open. Ask for more repetitions.")

    errors, answered = sum(len(page.errors) for page in (*watchers, *lists)), sum(page.has_verdict for page in watchers)
    print(
        f"{len(visits)} pages and {len(runs)} runs of {OWNERS} owners took {spent:.0f} s and {peak:,.0f} MB. "
        f"{answered} of {len(watchers)} watchers got their verdict, with {errors} errors and {dropped} pages cut off."
    )
    print(
        f"A finished run opens in {idle:.2f} s when idle; meanwhile in {median(busy):.2f} s "
        f"({median(busy) / idle:.1f} times), at worst {max(busy):.2f} s ({max(busy) / idle:.1f} times) of {len(busy)}."
    )
    return runs, answered == len(watchers) and not (errors or dropped) and max(busy) <= MOST_SLOWDOWN * idle


def under_load(server: Server, file: Path, repeats: int) -> bool:
    table = load_table(file)
    with closing((store := Store(f"sqlite:///{server.home}/runs.sqlite")).database):
        runs, steady = asyncio.run(crowded(server, store, table, repeats))
        results = [RunHandle(store, run.link, "").result(run.margin) for run in runs]
    right = sum(result.summary() == analyze_table(table, result.plan.settings).summary() for result in results)
    print(f"{right} of {len(runs)} results equal those of the same run made alone.")
    return steady and right == len(runs)


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--browser", action="store_true", help="time one analyst's run and slider in Chromium")
    options.add_argument("--repeats", type=int, default=8, help="repetitions in each of the queued runs")
    arguments = options.parse_args()
    file = arguments.data.resolve() / str(TABLES["churn"].file)
    with tempfile.TemporaryDirectory() as home, closing(Server(home)) as server:
        if arguments.browser:
            with sync_playwright() as playwright:
                met = alone(
                    playwright.chromium.launch(executable_path=shutil.which("chromium-headless-shell")), server, file
                )
        else:
            met = under_load(server, file, arguments.repeats)
    sys.exit(not met)


if __name__ == "__main__":
    main()
