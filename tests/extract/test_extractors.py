import numpy as np
import pytest
import timm
import torch
import transformers
from made_data import DEMO

from kgcap.config.backends import load_backend
from kgcap.config.schema import Appearance, Frames, Regions
from kgcap.data.media.stage import sample_frames
from kgcap.errors import KgcapError
from kgcap.extract.appearance.stage import extract_appearance
from kgcap.extract.regions.stage import extract_regions
from kgcap.store.arrays import Shards
from kgcap.store.frames import frame_batches


@pytest.fixture(scope="module")
def frames(tmp_path_factory):
    folder = tmp_path_factory.mktemp("frames")
    sample_frames(
        {"v": DEMO / "videos/cat_then_coffee.mp4"}, Frames(), folder / "frames.h5", folder / "s.json"
    )
    return folder / "frames.h5"


def test_timm_features_are_what_the_classifier_reads(frames, tmp_path):
    extract_appearance(frames, Appearance(backend="timm", model="resnet18.a1_in1k"), tmp_path / "a.h5")
    stored = Shards([tmp_path / "a.h5"], "appearance")["v"]
    assert stored["times"][:].tolist() == [step / 2 for step in range(16)]
    classes = (
        timm.create_model("resnet18.a1_in1k", pretrained=True)
        .fc(torch.tensor(stored["features"][:]))
        .argmax(1)
    )
    assert set(classes[:8].tolist()) <= {281, 282, 285}  # ImageNet's tabby, tiger and Egyptian cats
    assert set(classes[8:].tolist()) <= {504, 967, 968}  # coffee mug, espresso, cup


def test_dinov2_features_group_the_frames_of_a_scene(frames, tmp_path):
    settings = Appearance(backend="dinov2", model="facebook/dinov2-small", frames_per_video=4)
    extract_appearance(frames, settings, tmp_path / "a.h5")
    stored = Shards([tmp_path / "a.h5"], "appearance")["v"]
    assert stored["times"][:].tolist() == [1, 3, 5, 7]
    alike = np.corrcoef(stored["features"][:]) > 0.6
    assert np.array_equal(alike, np.kron(np.eye(2), np.ones((2, 2))))


def test_regions_are_the_top_classes_and_agree_with_transformers(frames, tmp_path):
    settings = Regions(backend="detr", model="facebook/detr-resnet-50", frames_per_video=2, short_side=240)
    extract_regions(frames, settings, tmp_path / "r.h5")
    stored = Shards([tmp_path / "r.h5"], "regions")["v"]
    labels, scores = stored["labels"].asstr()[:].reshape(2, 6), stored["scores"][:].reshape(2, 6)
    assert stored["frame"][:].tolist() == [0] * 6 + [1] * 6
    assert labels[0, 0] == "cat" and {"cup", "spoon"} <= set(labels[1])
    assert all(len(set(row) - {"N/A"}) == 6 for row in labels)
    assert (np.diff(scores) <= 0).all()

    (picture,) = next(frame_batches(Shards([frames], "frames")["v"], [12], 1))
    prepare = transformers.AutoImageProcessor.from_pretrained(settings.model, do_resize=False)
    model = transformers.DetrForObjectDetection.from_pretrained(settings.model)
    with torch.no_grad():
        (found,) = prepare.post_process_object_detection(model(**prepare(picture, return_tensors="pt")))
        best = found["scores"].argmax()
        assert labels[1, 0] == model.config.id2label[found["labels"][best].item()]
        assert stored["boxes"][6] == pytest.approx(found["boxes"][best].clamp(0, 1).numpy(), abs=1e-2)
        from_feature = model.class_labels_classifier(torch.tensor(stored["features"][6])).softmax(-1).max()
        assert from_feature.item() == pytest.approx(scores[1, 0], abs=1e-4)


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("appearance", Appearance(backend="timm", model="resnet19")),
        ("appearance", Appearance(backend="timm", model="resnet200")),  # timm has it, without weights
        ("appearance", Appearance(backend="dinov2", model="facebook/detr-resnet-50")),
    ],
)
def test_a_model_without_its_weights_is_an_error(kind, settings):
    with pytest.raises(KgcapError, match=f"(?s){settings.model}.*{kind}.model"):
        load_backend(kind, settings)


@pytest.mark.parametrize(
    "backend, model", [("clip", "vit_base_patch32_clip_224.openai"), ("dinov2", "facebook/dinov2-small")]
)
def test_int8_features_stay_close_and_do_not_depend_on_the_batch(frames, backend, model):
    pictures = next(frame_batches(Shards([frames], "frames")["v"], [1, 12], 2))
    exact, rounded = (
        load_backend("appearance", Appearance(backend=backend, model=model, precision=precision))
        for precision in ("float32", "int8")
    )
    found, alone = torch.tensor(rounded(pictures)), torch.tensor(rounded(pictures[:1]))
    cosines = torch.cosine_similarity(found, torch.tensor(exact(pictures)))
    assert 0.985 < cosines.min() <= cosines.max() < 0.99999
    assert torch.cosine_similarity(found[:1], alone) > cosines.max()


def test_int8_finds_the_same_things_in_the_same_places(frames):
    pictures = next(frame_batches(Shards([frames], "frames")["v"], [1, 12], 2))
    settings = {"backend": "detr", "model": "facebook/detr-resnet-50", "short_side": 224}
    found = (load_backend("regions", Regions(**settings, precision=own)) for own in ("float32", "int8"))
    for exact, rounded in zip(*(detect(pictures) for detect in found), strict=True):
        assert rounded.labels[0] == exact.labels[0]
        assert np.abs(rounded.boxes[0] - exact.boxes[0]).max() < 0.03
        assert 0.99 < np.corrcoef(rounded.features[0], exact.features[0])[0, 1] < 0.999999


def test_int8_is_refused_where_it_would_change_nothing():
    with pytest.raises(ValueError, match="int8 is for the back ends clip and dinov2"):
        Appearance(backend="timm", precision="int8")
