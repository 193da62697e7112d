"""The page, in a browser."""
import json
import re

import pytest
from selenium.webdriver import Keys

from browser import start_browser
from harness import FERRY, assert_passed, build, ferry_env, run
from report_tools import FILES, construct_at, habits, line_of, run_report
from saved_reports import MS, SAMPLE, construct, endings, fix, joined, piece, report, save, save_ranks, section_of, shown

TIP = "byId('tip').textContent"
LONG_NAME = "Kokkos::Impl::ParallelFor<" + "VeryLongFunctorName_" * 20 + ">::execute"
THREE_KERNELS = [construct(10, 10 * MS), construct(20, 20 * MS), construct(30, 30 * MS)]


@pytest.fixture(scope="module")
def started_browser(tmp_path_factory):
    with start_browser(tmp_path_factory.mktemp("browser")) as browser:
        yield browser


@pytest.fixture
def browser(started_browser):
    yield started_browser
    started_browser.assert_no_errors()


@pytest.fixture
def open_page(browser, tmp_path):
    """Takes reports, or arguments of `ferry show`. Gives what that printed."""
    def open_page(*arguments, **window):
        words = [save(tmp_path / f"{at}.json", each) if isinstance(each, dict) else each for at, each in enumerate(arguments)]
        text = shown(*words, "--html", tmp_path / "page.html")
        browser.open(tmp_path / "page.html", **window)
        return text
    return open_page


def point_at(browser, ns, track=0):
    box = browser.value(f"tracks[{track}].canvas.getBoundingClientRect()")
    return box["left"] + browser.value(f"xOf({ns})"), box["top"] + 10


def wait_for_tip(browser, words):
    browser.wait_for(f"{TIP}.includes({json.dumps(words)})")
    return browser.value(TIP)


def colours_of(browser, track):
    return browser.value(f"""["kernel", "copy", "memory", "alert"].filter((name) => {{
        const {{ canvas }} = tracks[{track}];
        const pixels = new Uint32Array(canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.buffer);
        return pixels.includes(parseInt("ff" + colourOf(name).match(/\\w\\w/g).reverse().join(""), 16));
    }})""")


def totals_of(browser):
    return dict(text.split("\n") for text in browser.texts("#totals div"))


def test_real_runs_are_drawn_and_sorted_and_their_names_stay_text(browser, open_page, tmp_path):
    paths = []
    for program, case, env in (habits(), "launches", {"LAUNCHES": 12000}), (build(FILES / "odd_path.c"), "", {}):
        result, _ = run_report(tmp_path, program, case, env=env, options=["--html", tmp_path / "own.html"])
        assert "\033" not in assert_passed(result).stderr and (tmp_path / "own.html").exists()
        paths.append((tmp_path / "report.json").rename(tmp_path / f"{program.name}.json"))
    open_page(*paths)
    assert browser.value("[document.title, document.images.length]") == ["Ferry report: habits, odd_path, 2 processes", 0]
    (text,) = browser.texts("body")
    assert '<!--<script>"\\é?[2J<img' in text and "The timeline is thinned" in text
    assert [name.split("\n")[0] for name in browser.texts("#tracks > span")[1:]] == ["device 0 queue 0", "device 0 memory"] * 2
    assert colours_of(browser, 1) == ["memory"]
    browser.click("#tracks")
    browser.press(Keys.END, *"+" * 20)
    browser.wait_for("view.lengthNs < wholeNs / 100")
    assert {"kernel", "copy"} & set(colours_of(browser, 0))
    for counts in ["12,000", "1", "1"], ["1", "1", "12,000"]:
        browser.click("#constructs th:nth-child(4) button")
        assert browser.texts("#constructs td:nth-child(4)") == counts


def test_version_1_is_shown_whole_with_the_terminals_headline(browser, open_page):
    text, saved = open_page(SAMPLE), json.loads(SAMPLE.read_text())
    for name in "constructs", "variables", "waste", "hostRegions", "processes":
        assert len(browser.texts(f"#{name} tbody tr")) == len(saved[name])
    findings = browser.value("byId('findings').textContent")
    assert all(row["fix"].replace("`", "") in findings for row in saved["waste"])
    assert browser.value("tracks.flatMap((track) => track.slices).length") == sum(
        len(process["timeline"]) + len(process["memory"]) for process in saved["processes"])
    totals = totals_of(browser)
    assert totals["wall time"] == "12.5 ms"
    assert "{wall time}; in all of them: kernels {kernels}, copies {copies}, runtime {runtime overhead}; to devices " \
           "{to devices}, from them {from devices}\n".format(**totals).replace("µ", "u") in text


def test_death_by_a_signal(browser, open_page, tmp_path):
    run_report(tmp_path, endings(), "kernel")
    open_page(tmp_path / "report.json")
    assert re.fullmatch(r"[\d.]+ s", totals_of(browser)["wall time"])
    (alert,) = browser.texts("#alerts p")
    assert "killed by SIGSEGV" in alert and "in crashInKernel" in alert and "alert" in colours_of(browser, 0)
    browser.mouse("mouseMoved", *point_at(browser, "wholeNs - 1e8", track="tracks.length - 1"))
    assert "in crashInKernel" in wait_for_tip(browser, "still running at the end")


@pytest.mark.parametrize("command, env, reason", [
    (lambda: ["true"], {}, "No process loaded an OpenMP offload runtime"),
    (lambda: [endings()], {}, "reached no target construct"),
    (lambda: [habits(), "onHost"], {"FERRY_HOST_DEVICES": 0}, "FERRY_HOST_DEVICES is 0"),
])
def test_a_page_without_offloading_says_why(browser, tmp_path, command, env, reason):
    result = run([FERRY, "report", "--html", tmp_path / "page.html", *command()], {**ferry_env(), **env})
    browser.open(tmp_path / "page.html")
    assert reason in browser.texts("#alerts")[0] and reason in result.stderr and browser.value("byId('timeline').hidden")


def test_copies_between_devices_and_files_of_one_name(browser, open_page):
    open_page(report([construct(5, file="/ice/halo.c", kind="memcpy", bytesBetweenDevices=2048),
                      construct(5, file="/sea/halo.c")]))
    assert totals_of(browser)["between devices"] == "2.00 KiB"
    assert browser.texts("#constructs td:last-child") == ["2.00 KiB", "-"]
    assert browser.texts("#constructs td:first-child") == ["ice/halo.c:5", "sea/halo.c:5"]
    browser.mouse("mouseMoved", *point_at(browser, 3.5 * MS))
    assert wait_for_tip(browser, "sea") == "target at sea/halo.c:5 in step\nkernel 1.00 ms"


def test_a_joined_piece_is_not_taken_for_one_kernel(browser, open_page):
    row = construct(10, 6 * MS)
    open_page(report([row], timeline=[piece(row, 0, 8 * MS, kernelNs=6 * MS, copyNs=MS, count=1200)]))
    assert colours_of(browser, 0) == ["kernel", "copy"]
    browser.mouse("mouseMoved", *point_at(browser, 4 * MS))
    assert wait_for_tip(browser, "solver.c").splitlines() == [
        "1,200 kernels and copies within 8.00 ms, drawn as one", "Together: kernels 6.00 ms, copies 1.00 ms",
        "One of them is from target at solver.c:10 in step"]


def test_sampled_gpu_timings_are_called_estimates(browser, open_page, tmp_path):
    result, saved = run_report(tmp_path, habits("cuda"), "launches", plugin="cuda", env={"LAUNCHES": 500})
    assert_passed(result)
    estimated = construct_at(saved, "launch")["estimatedCount"]
    open_page(tmp_path / "report.json")
    assert estimated > 0 and "of executions are estimated" in browser.texts("#notes")[0]
    assert str(estimated) in browser.texts("#constructs td:last-child")
    browser.click("#tracks")
    browser.press(Keys.END)
    tip = wait_for_tip(browser, f"habits.c:{line_of('launch')}")
    assert f"May be estimated: the GPU timed {500 - estimated} of this construct's 500 executions" in tip


def test_the_timeline_works_by_keyboard(browser, open_page):
    open_page(report(THREE_KERNELS))
    browser.press(*[Keys.TAB] * 4)
    browser.wait_for("document.activeElement.id === 'tracks'")
    for key, words in [(Keys.RIGHT, "solver.c:10"), (Keys.RIGHT, "solver.c:20"), (Keys.DOWN, "4.00 KiB in use"),
                       (Keys.UP, "solver.c:10"), (Keys.END, "solver.c:30"), (Keys.LEFT, "solver.c:20")]:
        browser.press(key)
        wait_for_tip(browser, words)
    browser.press("+++")
    browser.wait_for("view.lengthNs === wholeNs / 8")
    browser.press(Keys.RIGHT)
    wait_for_tip(browser, "solver.c:30")
    begin = browser.value("view.beginNs")
    assert 33 * MS < begin < 48 * MS
    browser.press(Keys.SHIFT, Keys.LEFT)
    browser.wait_for(f"view.beginNs === {begin} - view.lengthNs / 4")
    browser.press("0", Keys.ESCAPE)
    browser.wait_for(f"view.lengthNs === wholeNs && !{TIP}")


def test_the_timeline_works_by_touch(browser, open_page):
    open_page(report(THREE_KERNELS), width=400, has_touch=True)
    x, y = point_at(browser, 22 * MS)
    browser.touch([(x, y)])
    wait_for_tip(browser, "solver.c:20")
    browser.touch(*([(x - gap, y), (x + gap, y)] for gap in (20, 40, 60, 80)))
    browser.wait_for("Math.abs(view.lengthNs * 4 / wholeNs - 1) < 0.05")
    assert abs(point_at(browser, 22 * MS)[0] - x) < 3
    browser.touch(*([(x + shift, y)] for shift in (0, 30, 60, 90)))
    browser.wait_for(f"Math.abs(xOf({22 * MS}) + axis.getBoundingClientRect().left - {x + 90}) < 4")
    browser.click("#zoomAll")
    browser.wait_for("view.lengthNs === wholeNs")


def test_the_tooltip_follows_a_zoom_and_the_mouse_drags(browser, open_page):
    open_page(report(THREE_KERNELS))
    pixel = browser.value("wholeNs / view.width")
    x, y = point_at(browser, 11 * MS + pixel)
    browser.mouse("mouseMoved", x, y)
    wait_for_tip(browser, "solver.c:10")
    browser.mouse("mouseWheel", x, y, deltaX=0, deltaY=-800, modifiers=2)
    browser.wait_for(f"view.lengthNs < wholeNs / 10 && !{TIP}")  # the kernel has moved from under the mouse
    for kind, shift in ("mousePressed", 0), ("mouseMoved", 100), ("mouseReleased", 100):
        browser.mouse(kind, x + shift, y, button="left", buttons=1, clickCount=1)
    browser.wait_for(f"Math.abs(xOf({11 * MS + pixel}) + axis.getBoundingClientRect().left - {x + 100}) < 30")
    browser.press(Keys.HOME)
    wait_for_tip(browser, "solver.c:10")
    for _ in range(2):
        browser.press(Keys.SHIFT, Keys.RIGHT)
        gap = browser.value("byId('tip').getBoundingClientRect().left") - point_at(browser, 6 * MS)[0]
        assert 0 < gap < 16


def test_at_400_pixels_the_fix_and_long_names_are_readable(browser, open_page):
    directive = "#pragma omp target data map(tofrom: " + ", ".join(f"field{at}[0:cells]" for at in range(12)) + ")"
    open_page(report([construct(10, 100 * MS, function=LONG_NAME)],
                     joined(fix("large", 9 * MS, directive, function=LONG_NAME), fix("small", 10))), width=400)
    assert browser.value("document.documentElement.scrollWidth") <= 400
    assert browser.texts("#findings > article code") == [directive]
    assert browser.texts("#findings summary") == ["and 1 more, each under 1%"]
    assert browser.value("view.width") > 340
    browser.mouse("mouseMoved", *point_at(browser, 95 * MS))
    wait_for_tip(browser, LONG_NAME)
    for selector in "#findings code", "#tip":
        element = f"document.querySelector('{selector}')"
        box = browser.value(f"{element}.getBoundingClientRect()")
        assert 0 <= box["left"] and box["right"] <= 400 and box["width"] > 340
        assert browser.value(f"{element}.scrollWidth <= {element}.clientWidth")


def test_the_total_of_waste_is_that_of_the_findings(browser, open_page):
    open_page(report([construct(10, 100 * MS)], joined(fix("a", 3 * MS, savedNs=7 * MS), fix("b", 2 * MS, savedNs=0))))
    assert browser.texts("#findings article > b") == ["7.00 ms", "2.00 ms"] and totals_of(browser)["wasted"] == "9.00 ms"


def test_a_thousand_ranks_show_their_spread_and_outliers(browser, open_page, tmp_path):
    text = open_page(*save_ranks(tmp_path, 1024))
    titles = browser.texts("#tracks h3")
    assert "rank 7, slowest" in titles and "rank 0, fastest" in titles and len(titles) == 6
    assert all(colours_of(browser, track) == ["kernel"] for track in range(0, 12, 2))
    assert "6 of 1,024 processes are drawn" in browser.texts("#timeline")[0]
    assert browser.texts("#imbalance td")[:6] == section_of(text, "Imbalance")[0] and browser.texts("#spread canvas")
    names = browser.texts("#processes td:first-child")
    assert names[:2] == ["rank 7", "rank 3"] and len(names) == 50
    browser.click("#processes > button")
    assert browser.value("document.querySelectorAll('#processes tbody tr').length") == 1024


def test_runs_that_were_a_day_apart_are_both_visible(browser, open_page):
    open_page(report([construct(10, 8 * MS)], startUnixUs=0), report([construct(10, 8 * MS)], startUnixUs=86400 * MS))
    assert browser.value("wholeNs") == 20 * MS and totals_of(browser)["wall time"] == "20.0 ms"
    assert "is left out" in browser.texts("#timeline")[0]


def test_a_comparison(browser, open_page):
    open_page("--compare", report([construct(10, 30 * MS), construct(20, 5 * MS, items="b")]),
              report([construct(20, 10 * MS), construct(30, 6 * MS, items="b")]))
    assert totals_of(browser) == {"wall time before": "38.0 ms", "after": "19.0 ms", "change": "-50.0%"}
    assert [row.split("\t")[:8] for row in browser.texts("#constructs tbody tr")] == [
        ["solver.c:20", "solver.c:10", "target", "step", "1", "30.0 ms", "10.0 ms", "-20.0 ms"],
        ["solver.c:30", "solver.c:20", "target", "step", "1", "5.00 ms", "6.00 ms", "+1.00 ms"]]
    assert browser.texts("#tracks h3") == ["before", "after"]
    for track, words in (0, "solver.c:10"), (2, "solver.c:20"):
        browser.mouse("mouseMoved", *point_at(browser, 5 * MS, track))
        wait_for_tip(browser, words)
