"""The report of 3,500 clips, in Chromium."""

import shutil

import numpy as np
import pytest
from made_runs import made_run
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from kgcap.config.experiments import Experiment
from kgcap.evaluation.experiments.stage import make_experiment
from kgcap.evaluation.experiments.tasks import Entry, ExperimentTask, ReportTask
from kgcap.evaluation.report.stage import write_report
from kgcap.store.arrays import create_arrays, group_name
from kgcap.store.clips import Clip, write_clips
from kgcap.store.files import write_json
from kgcap.store.frames import append_frames
from kgcap.store.graphs import write_graph
from kgcap.store.knowledge import Fact, write_knowledge
from kgcap.store.regions import Detections, write_regions
from kgcap.store.transcripts import Segment, write_transcripts

ODD = """</script><!--<img src=x onerror="document.title='run'"> {{ 7 * 7 }} &amp; é"""
VIDEOS = [ODD, *(f"video{number}" for number in range(1, 100))]
CLIPS = [
    Clip(f"{video}#{step}", video, step, step + 1, "test", (ODD if video == ODD else f"step n{at}x{step}x",))
    for at, video in enumerate(VIDEOS)
    for step in range(35)
]


def write_stages(folder):
    """The first video has frames, boxes, speech and triples."""
    with create_arrays(folder / "frames", "frames", {}) as file:
        append_frames(file.create_group(group_name(ODD)), [Image.new("RGB", (320, 240), "teal")] * 70, 2, 90)
    with create_arrays(folder / "regions", "regions", {}) as file:
        boxes = np.array([[0.25, 0.5, 0.75, 1], [0, 0, 1, 1]])
        found = Detections(np.zeros((2, 1)), boxes, [ODD, "faint"], np.array([0.9, 0.1]))
        write_regions(file.create_group(group_name(ODD)), np.arange(70) / 2, [found] * 70)
    write_transcripts(folder / "transcripts", {}, {ODD: [Segment(0, 1, ODD)]})
    facts = [
        (Fact(ODD, "IsA", tail, "general", "head"), cosine) for tail, cosine in [("far", 0.1), ("near", 0.8)]
    ]
    write_knowledge(folder / "knowledge", {}, [(CLIPS[0].id, {ODD: facts})])
    write_graph(folder / "general_graph", {}, {(ODD, "IsA", "near"): 2, ("near", "IsA", "far"): 1})
    write_graph(folder / "specific_graph", {}, {})
    stages = "frames", "regions", "transcripts", "knowledge", "general_graph", "specific_graph"
    return {stage: [folder / stage] for stage in stages}


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    write_clips(folder / "clips.parquet", {}, CLIPS)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("kgcap.metrics.meteor._find_java", lambda: None)
        right = made_run(
            folder, "right", [(clip, {"caption": clip.captions[0]}) for clip in CLIPS], write_stages(folder)
        )
        dull = made_run(
            folder, "dull", [(clip, {"caption": "someone cooks", "concepts": [ODD]}) for clip in CLIPS[:50]]
        )
    entry = Entry("row", [ODD], None, None, [], [], [right], "", {})
    make_experiment(ExperimentTask("mine", Experiment(title=ODD, rows={"row": {}}), [entry]), folder / "mine")
    write_json(
        folder / "skipped.json",
        "skipped",
        {},
        {"stage": "frames", "read": 1, "videos": {ODD: ODD}, "clips": {}},
    )
    for shard, seconds in enumerate([90, 30]):
        usage = {"rule": "sample_frames", "seconds": seconds, "cpu_seconds": 5, "peak_bytes": seconds * 2**30}
        write_json(folder / f"{shard}.json", "usage", {}, usage)
    task = ReportTask(
        {"right": right, "dull": dull},
        {"right": "right", "dull": ODD},
        {ODD: {"$right": ["right"], "dull": ["dull"]}},
        [folder / "mine"],
        {"made": [folder / f"{shard}.log" for shard in range(3)]},
        {"made": [folder / "skipped.json"]},
        clips=4000,
        frames=2,
    )
    write_report(task, folder / "report.html")
    return folder / "report.html"


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("put chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser, report):
    """Offline. Any error of the page, or request for another file, fails the test."""
    page, faults = browser.new_page(offline=True), []
    page.on("pageerror", faults.append)
    page.on("console", lambda message: faults.append(message.text))
    page.on(
        "request",
        lambda request: request.url.startswith((report.as_uri(), "data:")) or faults.append(request),
    )
    page.goto(report.as_uri())
    yield page
    page.close()
    assert not faults


def test_names_and_captions_stay_text_everywhere(page):
    card = page.locator("article").first
    expect(card.locator(".name")).to_have_text(f"{ODD}#0")
    expect(card.locator(".written")).to_have_text([ODD, "someone cooks", ODD])
    expect(card.locator(".reference")).to_have_text(ODD)
    for section in "tables", "runs", "curves", "skipped", "graphs":
        expect(page.locator(f"#{section}")).to_contain_text(ODD)
    assert page.title() == "kgcap report: made"
    assert page.locator("img[src=x]").count() == 0


def test_a_clip_shows_frames_boxes_speech_and_ranked_triples(page):
    card = page.locator("article").first
    expect(card.locator("figcaption")).to_have_text(["0.0 s", "0.5 s"])
    expect(card.locator("ol li")).to_contain_text(["near general, 0.80", "far general, 0.10"])
    expect(card.locator("h4:text-is('Transcript') + p")).to_have_text(ODD)
    picture, (box, weak) = (
        card.locator("img").first,
        (card.locator(kind).first for kind in (".box:not(.weak)", ".weak")),
    )
    assert picture.evaluate("image => image.decode().then(() => image.naturalWidth)") == 224
    whole, part = picture.bounding_box(), box.bounding_box()
    shares = (part["x"] - whole["x"]) / whole["width"], (part["y"] - whole["y"]) / whole["height"]
    assert (*shares, part["width"] / whole["width"]) == pytest.approx((0.25, 0.5, 0.5), abs=0.01)
    expect(weak).to_be_hidden()
    page.check("#weak")
    expect(weak).to_be_visible()


def test_any_clip_can_be_found_while_the_page_holds_twenty(page):
    expect(page.locator("article")).to_have_count(20)
    page.click("#next")
    expect(page.locator("#count")).to_have_text("21 to 40 of 3,500")
    page.fill("#search", "N99x34x step")
    expect(page.locator(".name")).to_have_text(["video99#34"])
    expect(page.locator("#next")).to_be_disabled()
    page.fill("#search", "cooks")
    expect(page.locator("#count")).to_have_text("1 to 20 of 50")
    page.select_option("#field", "references")
    expect(page.locator("#count")).to_have_text("No clip matches")
    page.fill("#search", "")
    page.select_option("#run", "1")
    expect(page.locator("#count")).to_have_text("1 to 20 of 50")
    expect(page.locator("article").first.locator(".written")).to_have_text(["someone cooks", ODD])


def test_times_memory_and_graphs_are_summed_up(page):
    expect(page.locator("#usage td")).to_have_text(
        ["made", "sample_frames", "2", "2.0 min", "90.0 s", "10.0 s", "90.00 GiB"]
    )
    expect(page.locator("#usage")).to_contain_text("1 jobs have no record")
    expect(page.locator("#graphs td.number")).to_have_text(["3", "2", "0", "0"])


def test_a_phone_needs_no_sideways_scrolling(page):
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
