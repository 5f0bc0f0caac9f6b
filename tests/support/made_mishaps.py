"""A tiny project that runs in seconds, and what befalls it: edits, failures, kills, deletions, damage."""

import os
import shutil

from forked import run_module
from made_glove import glove_text
from made_project import Project
from made_videos import grey, write_video

CLIPS = {"a": "train", "b": "train", "c": "train", "d": "val", "e": "val", "f": "test", "g": "test"}
CONFIG = {
    "dataset": {
        "name": "d",
        "format": "table",
        "annotations": "captions.csv",
        "videos": "videos",
        "shards": 1,
    },
    "appearance": {"backend": "colour"},
    "speech": {"backend": "files", "source": "speech.csv"},
    "words": {"backend": "glove", "weights": "glove.txt"},
    "use": {"regions": False, "general_graph": False, "specific_graph": False},
    "textkg": {"width": 8, "heads": 2, "feed_forward": 8},
    "training": {"epochs": 3, "learning_rate": 0.01},
    "runs": {"r": {}},
}
COLOUR = """import numpy as np
SCALE = 255
def load(settings):
    return lambda pictures: np.array([np.mean(each, axis=(0, 1)) / SCALE for each in pictures], np.float32)
"""
# Every job's Python runs this as it starts. The file `mishap` says at which rename to strike, and how.
SITECUSTOMIZE = """import errno, os, pathlib, signal
def striking(rename):
    def renamed(source, target, **options):
        order = pathlib.Path("mishap")
        if not order.exists() or not str(target).startswith("results"):
            return rename(source, target, **options)
        how, where, passes = order.read_text().split()
        if where not in str(target) or int(passes):
            order.write_text(f"{how} {where} {int(passes) - (where in str(target))}")
            return rename(source, target, **options)
        order.unlink()
        if how == "full":
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        if how == "vanish":
            os._exit(0)
        rename(source, target, **options)
        if how == "power":
            os.kill(int(os.environ["KGCAP_WORKFLOW_PROCESS"]), signal.SIGKILL)
        os.kill(os.getpid(), signal.SIGTERM if how == "limit" else signal.SIGKILL)
    return renamed
os.replace, os.rename = striking(os.replace), striking(os.rename)
"""
RUN = "run", "--max-threads", "1"  # the last digits of weights depend on the threads
FAILURES = ["full", "vanish", "limit", "memory", "power"]


def tiny_project(folder):
    project = Project(folder, CONFIG).install()
    (folder / "videos").mkdir()
    for number, video in enumerate(CLIPS):
        _write_video(folder / f"videos/{video}.mp4", 40 + 170 * (number % 2))
    rows = [f"{video},the {['cat', 'cup'][row % 2]} sits,{CLIPS[video]}" for row, video in enumerate(CLIPS)]
    project.append("captions.csv", "\n".join(["video,caption,split", *rows, ""]))
    project.append("speech.csv", "".join(["video,text\n", *(f"{video},green eyes\n" for video in CLIPS)]))
    project.append("glove.txt", glove_text(4))
    project.append("src/kgcap/extract/appearance/colour.py", COLOUR)
    project.append(
        "src/kgcap/config/backends.py",
        'BACKENDS["appearance"]["colour"] = Backend("kgcap.extract.appearance.colour")',
    )
    project.append("src/sitecustomize.py", SITECUSTOMIZE)
    return project


def _write_video(path, level):
    write_video(path, [(second / 2, grey(level)) for second in range(4)])


def fail(project, how, where, passes=0, targets=()):
    """Run, and strike at a rename to a path that holds `where`. Returns whether it struck, and the output."""
    order = project.folder / "mishap"
    order.write_text(f"{how} {where} {passes}")
    arguments = ["kgcap", *RUN, "--cores", "1", "--latency-wait", "0", *targets]
    status, said = run_module(arguments, project.folder, project.environment)
    struck = not order.exists()
    order.unlink(missing_ok=True)
    assert status == 0 or struck, said
    if struck and how == "power":
        project.kgcap("run", "--unlock")
    return struck and status != 0, said


def edit(project, draw):
    """Each has few values, so that a sequence often goes back to an earlier one."""

    def setting(section, key, *values):
        value = draw.choice([other for other in values if other != project.config.get(section, {}).get(key)])
        project.config = project.config | {section: project.config.get(section, {}) | {key: value}}
        project.configure()

    def swap(name, one, other):
        text = (project.folder / name).read_text()
        (project.folder / name).write_text(
            text.replace(*((other, one) if other in text else (one, other)), 1)
        )
        os.utime(project.folder / name, (1e9, 1e9))

    def video():
        _write_video(path := project.folder / f"videos/{draw.choice('af')}.mp4", draw.randrange(256))
        os.utime(path, (1e9, 1e9 + draw.randrange(10**6)))

    edits = {
        "rate": lambda: setting("training", "learning_rate", 0.01, 0.03),
        "beam": lambda: setting("decoding", "beam", 1, 2),
        "fps": lambda: setting("frames", "fps", 1, 2),
        "keep frames": lambda: setting("dataset", "keep_frames", False, True),
        "shards": lambda: setting("dataset", "shards", 1, 2),
        "caption": lambda: swap("captions.csv", "a,the cat", "a,one man"),
        "reference": lambda: swap("captions.csv", "f,the cup", "f,one man"),
        "speech": lambda: swap("speech.csv", "a,green", "a,coffee"),
        "vectors": lambda: swap("glove.txt", "\nrocket ", "\nzebra "),
        "code": lambda: swap("src/kgcap/extract/appearance/colour.py", "= 255", "= 128"),
        "video": video,
    }
    edits[name := draw.choice([*edits, "rate", "rate"])]()
    return f"edit {name}"


def delete(project, draw):
    places = [*project.folder.glob("results/[dr]*/*/*"), *project.folder.glob("results/**/*.record")]
    place = draw.choice([*_results(project), *sorted(places), *[project.folder / ".snakemake"] * 10])
    shutil.rmtree(place) if place.is_dir() else place.unlink(missing_ok=True)
    return f"delete {place.relative_to(project.folder)}"


def damage(project, draw):
    """Cut a file short or change one byte, and leave its time as it was."""
    path = draw.choice([*_results(project), *sorted(project.folder.glob("results/**/*.record"))])
    spoil(path, draw)
    return f"damage {path.relative_to(project.folder)}"


def spoil(path, draw):
    content, status = bytearray(path.read_bytes() or b" "), path.stat()
    place = draw.randrange(len(content))
    content[place] ^= 0xFF
    path.write_bytes(content if draw.random() < 0.5 else content[:place])
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def _results(project):
    files = (path for part in ("data", "runs") for path in project.folder.glob(f"results/{part}/**/[!.]*"))
    return sorted(path for path in files if path.is_file() and ".records" not in path.parts)
