"""Stored inputs in the shape of MSR-VTT's under the preset `paper`, with random contents."""

from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from kgcap.config.loader import load_config
from kgcap.config.schema import Recipe, Run
from kgcap.data.media.video import SampledVideo
from kgcap.models.cat.backbones import swin
from kgcap.store import concepts, vocabulary
from kgcap.store.arrays import create_arrays
from kgcap.store.clips import Clip, write_clips
from kgcap.store.frames import append_jpegs
from kgcap.store.knowledge import Fact, write_knowledge
from kgcap.store.model import write_weights
from kgcap.store.regions import Detections, write_regions
from kgcap.store.sources import Sources
from kgcap.store.spans import write_spans
from kgcap.store.transcripts import Segment, write_transcripts
from kgcap.utils.home import RESOURCES

SECONDS, CAPTION_WORDS, SPOKEN_WORDS = 15, 9, 40
WORDS = [f"w{number}" for number in range(30_522 - len(concepts.MARKS))]
TEXTKG_WORDS = 20_000

random = np.random.default_rng(0)


def words(count: int) -> list[str]:
    return [WORDS[index] for index in random.integers(TEXTKG_WORDS, size=count)]


def cat_inputs(folder: Path, clips: list[Clip], run: Run) -> dict[str, list[Path]]:
    """The pictures are a demo video's. Each frame is stored and decoded on its own, as at 30 fps."""
    video = SampledVideo(RESOURCES / "demo/videos/cat_zoom.mp4", 2, run.backbone.size)
    pictures: list[Image.Image] = [picture.resize((299, 224)) for picture in video]
    count = run.backbone.frames
    with create_arrays(folder / "frames.h5", "dense_frames", {}) as file:
        for clip in clips:
            group = file.create_group(clip.video)
            group.attrs["duration"], group["rows"] = SECONDS, np.arange(count)[None]
            append_jpegs(group, (pictures[n % len(pictures)] for n in range(count)), run.frames.jpeg_quality)
            write_spans(group, [(None, None)])
    labels = concepts.ConceptLabels([*concepts.MARKS, *WORDS], {clip.id: words(34) for clip in clips})
    concepts.write_labels(folder / "labels.json", {}, labels)
    write_weights(folder / "swin.safetensors", "backbone", {}, swin.build(run.backbone, 0).state_dict())
    files = {"dense_frames": "frames.h5", "concepts": "labels.json", "backbone": "swin.safetensors"}
    return {stage: [folder / name] for stage, name in files.items()}


def textkg_inputs(folder: Path, clips: list[Clip], run: Run) -> dict[str, list[Path]]:
    paths = {
        stage: folder / stage
        for stage in ("appearance", "motion", "regions", "transcripts", "knowledge", "words")
    }
    times, count = np.arange(0, SECONDS, 1 / run.frames.fps), run.regions.per_frame
    labels = {clip.id: words(30) for clip in clips}
    for stage, size in ("appearance", 1536), ("motion", 2048), ("regions", 2048):
        with create_arrays(paths[stage], stage, {}) as file:
            for clip in clips:
                group = file.create_group(clip.video)
                group.attrs["duration"] = SECONDS
                if stage != "regions":
                    group["times"], group["features"] = times, random.random((len(times), size), np.float32)
                    continue
                frames = [
                    Detections(
                        random.random((count, size), np.float32),
                        np.zeros((count, 4), np.float32),
                        random.choice(labels[clip.id], count, replace=False).tolist(),
                        np.ones(count, np.float32),
                    )
                    for _ in times
                ]
                write_regions(group, times, frames)
    speech = {clip.video: [Segment(0, SECONDS, " ".join(words(SPOKEN_WORDS)))] for clip in clips}
    write_transcripts(paths["transcripts"], {}, speech)

    def facts(label: str) -> list[tuple[Fact, float]]:
        return [
            (Fact(label, "IsA", tail, "general", "head"), 0.0) for tail in words(run.retrieval.per_region)
        ]

    write_knowledge(paths["knowledge"], {}, ((id, {own: facts(own) for own in labels[id]}) for id in labels))
    known = [*vocabulary.MARKS, *WORDS[:TEXTKG_WORDS]]
    vectors = random.random((len(known), 300), np.float32)
    vocabulary.write_vocabulary(
        paths["words"], {}, vocabulary.Vocabulary(known, len(known), len(known), ["IsA"], vectors)
    )
    return {stage: [path] for stage, path in paths.items()}


def paper_run(**sections: Any) -> Run:
    dataset = {"name": "d", "format": "msrvtt", "annotations": "-"}
    typed = {"preset": "paper", "dataset": dataset, "runs": {"run": sections}}
    return load_config(typed, RESOURCES / "presets", __file__).runs["run"]


def generate(run: Run, folder: Path, count: int) -> tuple[Sources, Recipe]:
    """So many training clips of 20 captions, and two for validation."""
    clips = [
        Clip(f"v{n}", f"v{n}", None, None, split, tuple(" ".join(words(CAPTION_WORDS)) for _ in range(20)))
        for n, split in enumerate(["train"] * count + ["val"] * 2)
    ]
    write_clips(folder / "clips.parquet", {}, clips)
    make = cat_inputs if run.captioner.backend == "cat" else textkg_inputs
    recipe = Recipe(**run.model_dump(include=set(Recipe.model_fields)))
    return Sources(folder / "clips.parquet", **make(folder, clips, run)), recipe
