"""Uses the pages in the current folder as a reader would. Any error in the browser fails it."""

import itertools

from browser import Browser
from jobs import MARKUP

CELLS = "#heat-map .frame"


def tip(browser):
    title = browser.each("#tip:not([hidden]) b")[0]
    return title, dict(browser.each("#tip div", "[...e.children].map(part => part.textContent)"))


def point(browser, across, down):
    browser.mouse("Moved", CELLS, across, down)
    return tip(browser)


def row_labels(browser):
    return browser.each("#heat-map text.dark[text-anchor=end]")


def check_layout(browser):
    assert browser.value("document.documentElement.scrollWidth <= innerWidth")
    for chart in "#heat-map", "#severity", "#shape", "#ranks", "#routes":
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
    assert browser.each("#budget-legend li")[:2] == ["Work 600 ms (60%)", "Imbalance 400 ms (40%)"]
    assert browser.each("#usage td")[:6] == ["solve:42", "12", "100 ms", "1.2 s", "1 s", "200 ms"]
    browser.mouse("Moved", "#ranks", 0.8)
    assert tip(browser) == ("rank 1", {"created": "200 ms in 2 tasks", "ran": "200 ms in 2 tasks"})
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


with Browser("profile") as chromium:
    for test in (cells_show_their_values, a_job_of_two_ranks, kinds_and_speeds, names_stay_text,
                 a_thousand_ranks):
        test(chromium)
