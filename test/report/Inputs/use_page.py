"""Uses the pages in the current folder as a reader would. Any error in the browser fails it."""

import itertools

from browser import Browser
from jobs import MARKUP

CELLS, BARS = "#heat-map .frame", "#tasks .frame"


def tip(browser):
    title = browser.each("#tip:not([hidden]) b")[0]
    return title, dict(browser.each("#tip div", "[...e.children].map(part => part.textContent)"))


def point(browser, across, down):
    browser.mouse("Moved", CELLS, across, down)
    return tip(browser)


def row_labels(browser, chart="#heat-map"):
    return browser.each(f"{chart} text.dark[text-anchor=end]")


def check_layout(browser):
    assert browser.value("document.documentElement.scrollWidth <= innerWidth")
    for chart in "#heat-map", "#severity", "#shape", "#tasks", "#ranks", "#routes":
        assert "NaN" not in browser.each(chart, "e.innerHTML")[0], chart
        for a, b in itertools.combinations(browser.boxes(f"{chart} text"), 2):
            across = min(a["right"], b["right"]) - max(a["left"], b["left"])
            down = min(a["bottom"], b["bottom"]) - max(a["top"], b["top"])
            assert across < 1 or down < 4, f"labels overlap in {chart}: {a}, {b}"
    cells = browser.boxes(CELLS)[0]
    for chart in "#severity", "#shape":
        axis = browser.boxes(f"{chart} .axis")[0]
        assert abs(axis["left"] - cells["left"]) < 1 and abs(axis["right"] - cells["right"]) < 1
    assert len(browser.events_named("Network.requestWillBeSent")) == 1


def cells_show_their_values(browser):
    browser.open("workers.html")
    check_layout(browser)
    assert row_labels(browser) == ["CPU0", "CPU1", "CPU2"]
    assert browser.each("#heat-map text.light") == ["100%", "75%"]
    assert point(browser, 0.25, 0.5) == ("CPU1", {
        "load": "1 s (50.0%)", "step": "0 s to 2 s", "percent imbalance": "100%",
        "imbalance percentage": "75.0%", "imbalance time": "1 s", "standard deviation": "1 s",
        "skewness": "0", "kurtosis": "-1.5"})
    browser.choose("#step", "200 ms")
    values = point(browser, 0.86, 0.1)[1]
    assert (values["step"], values["load"]) == ("3.4 s to 3.6 s", "100 ms (50.0%)")
    assert point(browser, 0.99, 0.1)[1]["skewness"] == "undefined"
    browser.each("#heat-map", "e.focus()")
    browser.press("ArrowDown")
    assert tip(browser)[0] == "CPU1"
    assert browser.each("#busiest-routes td")[:2] == ["CPU0 → CPU1", "1"]


def a_job_of_two_ranks(browser):
    browser.open("stuck.html")
    check_layout(browser)
    assert browser.each("#budget-legend li")[:2] == [
        "Work 600 ms (60%)", "Uneven load 400 ms (40%)"]
    assert browser.each("#usage td")[:6] == [
        "solve (wave.c:42)", "12", "100 ms", "1.2 s", "1 s", "200 ms"]
    assert browser.each("#device_load_balance td")[1] == "60.0%"
    assert browser.each("#ranks-legend li")[1] == "after: 80.0% imbalance"
    browser.mouse("Moved", "#ranks", 0.8)
    assert tip(browser) == ("rank 1", {"before": "200 ms in 2 tasks", "after": "200 ms in 2 tasks"})
    browser.resize(420)
    check_layout(browser)
    browser.resize(1280)


def kinds_and_speeds(browser):
    browser.open("mixed.html")
    assert "emulated accelerator: 9 (measured)" in browser.each("#timeline-note")[0]
    browser.choose("#step", "2 s")
    name, values = point(browser, 0.5, 0.2)
    assert (name, values["imbalance time"]) == ("rank 0 emulated 0", "810 ms")
    browser.choose("#view", "All, as if equal")
    name, values = point(browser, 0.5, 0.2)
    assert (name, values["imbalance time"]) == ("rank 0 cpu", "450 ms")
    browser.choose("#view", "emulated accelerator")
    assert row_labels(browser) == ["rank 0 emulated 0"]
    check_layout(browser)


def names_stay_text(browser):
    browser.open("names.html")
    text = MARKUP.replace("%22", '"')
    assert browser.each("#usage td")[0] == text
    assert f"4 tasks of {text} could not move" in browser.each("#findings h3")
    assert point(browser, 0.1, 0.1)[0] == text
    assert browser.each("img") == [] and len(browser.each("script", "0")) == 2
    check_layout(browser)


def a_thousand_ranks(browser):
    browser.open("large.html")
    check_layout(browser)
    assert browser.boxes(CELLS)[0]["height"] < 500 and 5 < len(row_labels(browser)) < 40
    assert len(browser.each("*", "0")) < 4000
    browser.mouse("Pressed", CELLS, 0.05, 0.1)
    browser.mouse("Released", CELLS, 0.2, 0.12)
    numbers = [int(label.split()[1]) for label in row_labels(browser)]
    assert numbers == list(range(numbers[0], numbers[-1] + 1)) and 98 <= numbers[0] <= 102
    check_layout(browser)
    for action in "Pressed", "Released":
        browser.mouse(action, "#zoom-out")
    assert row_labels(browser)[:2] == ["rank 0 cpu", "rank 100 cpu"]
    browser.choose("#order", "by load")
    browser.choose("#step", browser.each("#step option")[-1])
    loads = [float(point(browser, 0.5, down)[1]["load"].split()[0]) for down in (0.01, 0.5, 0.99)]
    assert loads[0] > loads[1] > loads[2]
    browser.mouse("Moved", "#routes .cells")
    assert tip(browser)[1]["from"] == "rank 100 … rank 119"


def point_at_task(browser, across, down):
    browser.mouse("Moved", BARS, across, down)
    return tip(browser) if browser.each("#tip:not([hidden])") else None


def colour_at(browser, across, down):
    bars, canvas = browser.boxes(BARS)[0], browser.boxes("#task-bars")[0]
    x = bars["left"] - canvas["left"] + across * bars["width"]
    y = bars["top"] - canvas["top"] + down * bars["height"]
    # Chromium warns of a canvas that is read twice.
    return browser.value(f"""(pen => (pen.drawImage(byId("task-bars"), {-round(x)}, {-round(y)}),
        [...pen.getImageData(0, 0, 1, 1).data]))(new OffscreenCanvas(1, 1).getContext("2d"))""")


def times_on_show(browser):
    labels = browser.each("#tasks text.time")
    return labels[0], labels[-1]


def single_tasks_can_be_found(browser):
    browser.open("labelled.html")
    check_layout(browser)
    label = MARKUP.replace("%22", '"') + "\n\xff"
    assert point_at_task(browser, 0.9, 0.75) == ("line 7: --seed 12", {
        "kernel": "solve (wave.c:42)", "on": "cpu1e0", "created by": "rank 0", "start": "0 s",
        "time": "1 s"})
    assert point_at_task(browser, 0.1, 0.25)[0] == label and browser.each("img") == []
    assert point_at_task(browser, 0.9, 0.25) is None
    assert colour_at(browser, 0.9, 0.75) == [0, 0x72, 0xB2, 255]
    assert colour_at(browser, 0.9, 0.25) == [0, 0, 0, 0]
    assert browser.each("#longest td:first-child") == ["line 7: --seed 12", label]

    browser.mouse("Pressed", BARS, 0.295, 0.25)
    browser.mouse("Released", BARS, 0.405, 0.25)
    assert times_on_show(browser) == ("300 ms", "400 ms")
    assert point_at_task(browser, 0.9, 0.25)[0] == "solve (wave.c:42)"
    assert colour_at(browser, 0.9, 0.25) == [0, 0x72, 0xB2, 255]
    browser.press("ArrowRight")
    assert times_on_show(browser) == ("320 ms", "420 ms")
    for _ in range(40):
        browser.press("+")
    check_layout(browser)
    for _ in range(40):
        browser.press("-")
    assert times_on_show(browser) == ("0 s", "1 s")
    browser.each("#longest tr:last-child button", "e.click()")
    assert point_at_task(browser, 0.6, 0.25)[0] == label


def many_tasks_are_merged(browser):
    browser.open("crowded.html")
    assert "are merged" in browser.each("#tasks-note")[0]
    assert browser.value("JSON.parse(byId('data').textContent).job.timeline.tracks[0].bars"
                         ".reduce((sum, bar) => sum + (bar[4] ?? 1), 0)") == 210001
    assert point_at_task(browser, 0.1, 0.5)[0] == "solve:42 and 3 more"
    assert point_at_task(browser, 0.5, 0.5)[1]["time"] == "200 ms"

    browser.open("large.html")
    browser.mouse("Pressed", BARS, 0.5, 0.1)
    browser.mouse("Released", BARS, 0.5, 0.13)
    assert 25 < len(row_labels(browser, "#tasks")) < 35
    browser.choose("#task-colour", "by origin")
    assert browser.each("#tasks-legend li")[0] == "rank 0, 8, …"
    check_layout(browser)


with Browser("profile") as chromium:
    for test in (cells_show_their_values, a_job_of_two_ranks, kinds_and_speeds, names_stay_text,
                 a_thousand_ranks, single_tasks_can_be_found, many_tasks_are_merged):
        test(chromium)
