"""The report of two runs that read different things, on 3,500 clips, in Chromium."""

from itertools import combinations

import numpy as np
import pytest
from made_reports import made_task, write_boxes, write_pictures
from made_runs import made_run
from playwright.sync_api import expect

from kgcap.config.experiments import Experiment, Sweep
from kgcap.evaluation.experiments.stage import make_experiment
from kgcap.evaluation.experiments.tasks import Entry, ExperimentTask
from kgcap.evaluation.report.pages import write_page
from kgcap.evaluation.report.stage import write_report
from kgcap.evaluation.report.task import Setup
from kgcap.store.clips import Clip, write_clips
from kgcap.store.files import write_json
from kgcap.store.graphs import write_graph
from kgcap.store.knowledge import Fact, write_knowledge
from kgcap.store.memory import Bank, Recalled, Texts, write_memory
from kgcap.store.transcripts import Segment, write_transcripts

ODD = """</script><!--<img src=x onerror="document.title='run'"> {{ 7 * 7 }} &amp; é"""
VIDEOS = [ODD, *(f"video{number}" for number in range(1, 100))]
TEXTS = {
    "video1#0": "A man, cooking: pasta",
    "video1#1": "a woman cooks man-made pasta",
    "video1#2": "the cook's cafe\N{COMBINING ACUTE ACCENT} (c++)",
    "video1#4": "pasta cooking man",
}
CLIPS = [
    Clip(
        name,
        video,
        step,
        step + 1,
        "test",
        (ODD if video == ODD else TEXTS.get(name, f"step n{at}x{step}x"),),
    )
    for at, video in enumerate(VIDEOS)
    for step in range(35)
    for name in [f"{video}#{step}"]
]
CROWD = [(f"a rather long label {n}", 0.9, [0.9, 0.9, 1, 1] if n % 2 else [0, 0, 1, 1]) for n in range(12)]


def write_stages(folder):
    """Of the run `right`, and of `dull`, whose speech is masked. The second video is upright and crowded."""
    frames = write_pictures(folder / "frames", {ODD: (320, 240), "video1": (180, 320)}, 70)
    boxes = write_boxes(
        folder / "boxes", [ODD], 70, [(ODD, 0.9, [0.25, 0.5, 0.75, 1]), ("faint", 0.1, [0, 0, 1, 1])]
    )
    write_transcripts(
        folder / "speech", {}, {ODD: [Segment(0, 1, ODD)], "video1": [Segment(0, 1, "一个男人在做饭")]}
    )
    write_transcripts(folder / "masked", {}, {ODD: [Segment(0, 1, "what is left")]})
    for name, cosines in {
        "ranked": {"far": 0.1, "near": 0.8},
        "many": {f"t{n}": -n / 100 for n in range(45)},
    }.items():
        facts = [(Fact(ODD, "IsA", tail, "general", "head"), cosine) for tail, cosine in cosines.items()]
        write_knowledge(folder / name, {}, [(CLIPS[0].id, {ODD: facts})])
    write_graph(folder / "general_graph", {}, {(ODD, "IsA", "near"): 2, ("near", "IsA", "far"): 1})
    write_graph(folder / "specific_graph", {}, {})
    texts = Texts.of([CLIPS[0], CLIPS[35]], lambda captions: np.eye(2))
    recalled = {CLIPS[0].id: Recalled(texts.captions, np.array([0.31, 0.27]), np.ones(2))}
    write_memory(folder / "memory", {}, Bank(texts, 2, np.ones(2), np.ones(2)), recalled)
    both = {"frames": frames, "transcripts": [folder / "speech"]}
    graphs = {name: [folder / name] for name in ("general_graph", "specific_graph")}
    regions = [*boxes, *write_boxes(folder / "crowd", ["video1"], 70, CROWD)]
    return (
        both | graphs | {"regions": regions, "knowledge": [folder / "ranked"]},
        both | {"masked": [folder / "masked"], "knowledge": [folder / "many"], "memory": [folder / "memory"]},
    )


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    write_clips(folder / "clips.parquet", {}, CLIPS)
    stages = write_stages(folder)
    said = {"video1#5": "", "video1#6": "step n1x6x"}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("kgcap.metrics.meteor._find_java", lambda: None)
        captions = [
            (clip, {"caption": "step" if clip.id == "video1#6" else clip.captions[0]}) for clip in CLIPS
        ]
        captions[0][1]["words"] = [{"word": ODD, "probability": 0.256, "source": "object", "detail": ODD}]
        right = made_run(folder, "right", captions, stages[0])
        captions = [
            (clip, {"caption": said.get(clip.id, "someone talks"), "concepts": [ODD]}) for clip in CLIPS[:50]
        ]
        dull = made_run(folder, "dull", captions, stages[1])
    swept = Experiment(title=ODD, rows={"row": {}}, sweep=Sweep(key="textkg.blocks", values=[2]))
    entry = Entry("row", [ODD], None, 2, [], [], [right], "", {})
    make_experiment(ExperimentTask("mine", swept, [entry]), folder / "mine")
    skipped = {"stage": "frames", "read": 1, "videos": {ODD: ODD}, "clips": {}}
    write_json(folder / "skipped.json", "skipped", {}, skipped)
    for shard, seconds in enumerate([90, 30]):
        usage = {"rule": "sample_frames", "seconds": seconds, "cpu_seconds": 5, "peak_bytes": seconds * 2**30}
        write_json(folder / f"{shard}.json", "usage", {}, usage)
    task = made_task(
        [Setup(ODD, ["textkg", ODD], [ODD], [dull]), Setup("right", ["textkg"], [], [right])],
        experiments=[folder / "mine"],
        unmade=["depth"],
        usage={"made": [folder / f"{shard}.log" for shard in range(3)]},
        skipped={"made": [folder / "skipped.json"]},
    )
    write_report(task, folder / "report.html")
    return folder / "report.html"


@pytest.fixture
def page(visit, report):
    return visit(report)


def rectangles(locator):
    return locator.evaluate_all("all => all.map(own => own.getBoundingClientRect().toJSON())")


def inside(part, whole):
    return all(part[low] >= whole[low] - 0.5 and part[high] <= whole[high] + 0.5 for low, high in SIDES)


def overlap(one, other):
    return all(min(one[high], other[high]) - max(one[low], other[low]) > 0.5 for low, high in SIDES)


SIDES = ("left", "right"), ("top", "bottom")


def test_names_and_captions_stay_text_everywhere(page):
    card = page.locator("article").first
    expect(card.locator(".name")).to_have_text(f"{ODD}#0")
    expect(card.locator(".written")).to_have_text([ODD, "someone talks"])
    expect(card.locator(".reference")).to_have_text(ODD)
    for section in "ranking", "tables", "runs", "curves", "skipped", "graphs":
        expect(page.locator(f"#{section}")).to_contain_text(ODD)
    page.fill("#search", "<img")
    expect(card.locator(".reference mark")).to_have_text("<img")
    assert page.title() == "kgcap report: made"
    assert page.locator("img[src=x]").count() == 0


def test_a_words_probability_and_source_unfold(page):
    assert page.locator(".grounds").count() == 1
    page.locator(".grounds summary").click()
    expect(page.locator(".grounds li li")).to_have_text(f"{ODD} 0.26 object: {ODD}", use_inner_text=True)


def test_a_clip_shows_frames_boxes_and_ranked_triples(visit, report):
    page = visit(report, "?run=right")
    card = page.locator("article").first
    expect(card.locator(".time")).to_have_text(["0.0 s", "0.5 s"])
    expect(card.locator("ol li")).to_contain_text(["near general, 0.80", "far general, 0.10"])
    picture = card.locator("img").first
    assert picture.evaluate("image => image.decode().then(() => image.naturalWidth)") == 224
    whole, part = picture.bounding_box(), card.locator(".box").first.bounding_box()
    shares = (part["x"] - whole["x"]) / whole["width"], (part["y"] - whole["y"]) / whole["height"]
    assert (*shares, part["width"] / whole["width"]) == pytest.approx((0.25, 0.5, 0.5), abs=0.01)
    assert whole["width"] / whole["height"] == pytest.approx(4 / 3, abs=0.01)
    expect(card.locator(".label")).to_have_text([f"1 {ODD} 0.90"] * 2)
    page.check("#weak")
    expect(card.locator("figure").first.locator(".label")).to_have_text([f"1 {ODD} 0.90", "2 faint 0.10"])


def test_a_clip_shows_what_the_chosen_run_read_and_no_other_runs(page):
    card = page.locator("article").first
    expect(card.locator(".transcript .version")).to_have_text([f"{ODD}For right", f"what is leftFor {ODD}"])
    page.select_option("#run", "dull")
    expect(card.locator(".transcript p")).to_have_text(["what is left"])
    expect(card.locator(".triples li")).to_have_count(30)
    expect(card.locator(".memory li")).to_have_text([f"{ODD} 0.31", "A man, cooking: pasta 0.27"])
    expect(card.locator(".cut")).to_contain_text("The first 30 of 45")
    assert [card.locator(part).count() for part in (".objects", ".box", "img")] == [0, 0, 2]
    page.fill("#search", "near")
    expect(page.locator("#count")).to_have_text("No clip matches")
    page.select_option("#run", "right")
    expect(card.locator(".transcript p")).to_have_text([ODD])
    assert [card.locator(part).count() for part in (".triples li", ".cut", ".concept", ".memory")] == [
        2,
        0,
        0,
        0,
    ]


@pytest.mark.parametrize("width", [1280, 400])
def test_no_label_of_a_box_is_cut_off_or_covered(visit, report, width):
    figure = visit(report, "?search=video1%230", width).locator("figure:has(.frame)").first
    for parts, whole in (".frame .tag", figure.locator("img")), (".label", figure):
        found, (around,) = rectangles(figure.locator(parts)), rectangles(whole)
        assert len(found) == len(CROWD) and all(inside(own, around) for own in found)
        assert not any(overlap(*pair) for pair in combinations(found, 2))


def test_any_clip_can_be_found_while_the_page_holds_twenty(page):
    expect(page.locator("article")).to_have_count(20)
    page.click("#next")
    expect(page.locator("#count")).to_have_text("21 to 40 of 3,500")
    page.fill("#search", "N99x34x step")
    expect(page.locator(".name")).to_have_text(["video99#34"])
    expect(page.locator("#next")).to_be_disabled()
    page.fill("#search", '"talks step"')  # a caption's end, and a reference's beginning
    expect(page.locator("#count")).to_have_text("No clip matches")
    page.fill("#search", "talks")
    expect(page.locator("#count")).to_have_text("1 to 20 of 48")
    page.select_option("#field", "references")
    expect(page.locator("#count")).to_have_text("No clip matches")


def test_the_search_takes_whole_words_and_phrases_and_marks_them(visit, report):
    page = visit(report, "?field=references")
    for query, marks in {
        "man": ["man", "man", "man"],
        "an": [],
        "woman MAN": ["woman", "man"],
        '"man cooking"': ["man, cooking"],
        "\N{LEFT DOUBLE QUOTATION MARK}cooking man": ["cooking man"],
        '"wo man"': [],
        "cook* pasta": ["cooking", "pasta", "cooks", "pasta", "pasta", "cooking"],
        'pasta "cooking pasta"': ["cooking: pasta"],
        "caf\N{LATIN SMALL LETTER E WITH ACUTE} (c++)": ["caf\N{LATIN SMALL LETTER E WITH ACUTE}", "(c++)"],
        "caf": [],
        "[\\": [],
    }.items():
        page.fill("#search", query)
        assert page.locator("mark").all_text_contents() == marks, query
        assert (page.locator("article").count() > 0) == bool(marks), query


@pytest.mark.parametrize("word", ["t29", "男人"])
def test_a_word_is_found_in_a_folded_list_and_in_a_script_without_spaces(visit, report, word):
    expect(visit(report, f"?search={word}").locator("mark")).to_be_visible()


def test_clips_are_sorted_by_score_and_by_the_difference_of_two_runs(page):
    def listed():
        return [
            float(text.split()[-1].replace(",", "")) for text in page.locator(".standing").all_text_contents()
        ]

    page.click(".ranking a:text-is('right')")
    expect(page.locator("#search")).to_be_in_viewport()
    assert listed() == sorted(listed()) and page.locator(".name").first.text_content() == "video1#6"
    page.select_option("#against", "dull")
    expect(page.locator("#count")).to_have_text("1 to 20 of 50")
    page.select_option("#order", "behind")
    assert listed() == sorted(listed()) and listed()[0] < 0 < listed()[1]
    ours, theirs = map(float, page.locator("article").first.locator(".score").all_text_contents())
    assert listed()[0] == pytest.approx(ours - theirs)
    page.select_option("#order", "ahead")
    assert listed() == sorted(listed(), reverse=True) and listed()[0] == 1000


def test_an_empty_caption_is_shown_as_one(visit, report):
    card = visit(report, "?run=dull&search=video1%235").locator("article")
    expect(card.locator(".captions li")).to_have_text(["0.0an empty caption"])


def test_back_forward_and_reload_keep_the_controls_and_the_list_together(page):
    def state():
        values = [page.input_value(f"#{name}") for name in ("search", "field", "run", "against", "order")]
        return values, page.text_content("#count"), page.locator(".name").all_text_contents()

    states = [state()]
    for act in (
        lambda: page.select_option("#run", "dull"),
        lambda: page.locator("#search").press_sequentially("talks"),
        lambda: page.click("#next"),
        lambda: page.click("nav >> text=Ranking"),
        lambda: page.select_option("#against", "right"),
    ):
        act()
        states.append(state())
    assert len(set(map(repr, states))) == 5
    page.reload()
    for expected in reversed(states[1:]):
        assert state() == expected
        page.go_back()
    assert state() == states[0]
    page.go_forward()
    assert state() == states[1]


def test_an_address_from_another_report_shows_what_its_controls_say(visit, report):
    page = visit(report, "?board=9&run=gone&against=dull&order=ahead&field=lyrics&page=999")
    assert [page.input_value(f"#{name}") for name in ("run", "against", "order", "field")] == [""] * 4
    expect(page.locator("#count")).to_have_text("3,481 to 3,500 of 3,500")


@pytest.mark.parametrize("width", [1280, 400])
def test_nothing_covers_the_focused_element(visit, report, width):
    page = visit(report, "?search=someone&run=dull&page=3", width)
    page.locator("#search").focus()
    seen = """() => {
        const [box] = document.activeElement.getClientRects();
        const top = document.elementFromPoint(box.left + 3, Math.max(box.top, 0) + 3);
        return document.activeElement.contains(top) }"""
    for _ in range(12):
        page.keyboard.press("Shift+Tab")
        assert page.evaluate(seen)


def test_experiments_and_curves_say_what_they_are(page):
    expect(page.locator("#experiment-mine > summary")).to_have_text(f"mine {ODD}")
    expect(page.locator("#tables")).to_contain_text("kgcap run depth report")
    expect(page.locator("#curves summary")).to_have_text("Runs on made")
    panel = page.locator(".panel").last
    expect(panel.locator("figcaption")).to_have_text("CIDEr-D on the val clips")
    dot, tick = (
        own.bounding_box() for own in (panel.locator("circle").first, panel.locator("text:text-is('2')"))
    )
    assert dot["x"] + dot["width"] / 2 == pytest.approx(tick["x"] + tick["width"] / 2, abs=1)
    expect(panel.locator("circle title").last).to_have_text("right: epoch 2 is kept, at 0.69")


def test_times_memory_and_graphs_are_summed_up(page):
    expect(page.locator("#usage tbody :is(th, td)")).to_have_text(
        ["sample_frames", "made", "2", "2.0 min", "90.0 s", "10.0 s", "90.00 GiB"]
    )
    expect(page.locator("#usage")).to_contain_text("1 jobs have no record")
    expect(page.locator("#graphs td.number")).to_have_text(["3", "2", "0", "0"])


def test_on_a_phone_every_cell_is_in_sight_and_figures_keep_their_size(visit, report):
    page = visit(report, width=400)
    page.evaluate("document.querySelectorAll('details').forEach(own => own.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= 400
    cells = rectangles(page.locator("tbody :is(th, td):visible, .panel text"))
    assert len(cells) > 50 and all(0 <= cell["left"] <= cell["right"] <= 400 for cell in cells)
    assert min(own["height"] for own in rectangles(page.locator(".panel text"))) > 12
    assert page.locator(".figure").bounding_box()["width"] > 900


CONTRAST = """() => {
    const light = (colour) => colour.match(/[\\d.]+/g).slice(0, 3)
        .map((part) => ((part / 255 + 0.055) / 1.055) ** 2.4)
        .reduce((sum, part, at) => sum + part * [0.2126, 0.7152, 0.0722][at], 0.05);
    const behind = (own) => {
        const colour = getComputedStyle(own).backgroundColor;
        return colour.startsWith("rgba") ? behind(own.parentElement) : light(colour) };
    const ratios = [...document.querySelectorAll("body *:not(script)")]
        .filter((own) => [...own.childNodes].some((node) => node.nodeType === 3 && node.data.trim()))
        .filter((own) => own.checkVisibility() && !own.matches("option"))
        .map((own) => light(getComputedStyle(own).color) / behind(own));
    return [behind(document.body) > 0.5, Math.min(...ratios.map((ratio) => Math.max(ratio, 1 / ratio)))] }"""


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_all_text_has_the_contrast_that_wcag_asks_in_both_themes(visit, report, tmp_path, scheme):
    clip = {"video": ODD, "start": 0, "end": 2, "frames": [], "caption": ODD}
    write_page("draft.html", tmp_path / "draft.html", clips=[clip], total=2, skipped=[ODD], table="c.csv")
    for page in (
        visit(*own, 400, scheme) for own in [(report, "?search=near"), (tmp_path / "draft.html", "")]
    ):
        light, least = page.evaluate(CONTRAST)
        assert light == (scheme == "light") and least >= 4.5
        assert page.evaluate("document.documentElement.scrollWidth") <= 400
