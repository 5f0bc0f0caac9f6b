"""What the Detectron2 back end does without Detectron2: conversion, weights, labels and choosing regions."""

import argparse
import pickle
import shlex
from datetime import date

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from made_detectron2 import write_pickle
from safetensors.numpy import load_file
from safetensors.torch import save_file
from torch import nn

from kgcap.cli import convert as command
from kgcap.errors import KgcapError
from kgcap.extract.regions.detectron2_labels import read_labels
from kgcap.extract.regions.detectron2_model import best_of_top_classes
from kgcap.extract.regions.detectron2_pickle import convert
from kgcap.extract.regions.detectron2_weights import load_weights, read_weights

ONES = {"a.weight": np.ones((20, 30), np.float32)}


@given(
    arrays.arrays(
        st.sampled_from(["<f4", ">f4", "<f2", "<f8", "<i8", "u1", "?"]),
        arrays.array_shapes(min_dims=0, max_dims=4, max_side=3),
    ),
    st.booleans(),
    st.integers(2, 5),
)
def test_conversion_keeps_every_array(tmp_path_factory, array, transposed, protocol):
    folder, array = tmp_path_factory.mktemp("convert"), array.T if transposed else array
    convert(write_pickle(folder / "in.pkl", {"a": array}, protocol), folder / "out.safetensors")
    expected = array.astype(array.dtype.newbyteorder("="))
    np.testing.assert_array_equal(load_file(folder / "out.safetensors")["a"], expected, strict=True)


def test_conversion_reads_the_names_of_numpy_1(tmp_path):
    source = write_pickle(tmp_path / "in.pkl", ONES)
    assert b"numpy._core" in source.read_bytes()
    source.write_bytes(source.read_bytes().replace(b"numpy._core", b"numpy.core"))
    assert convert(source, tmp_path / "out.safetensors") == 1


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (pickle.dumps({"model": ONES})[:500], "download it again"),
        (b"", "download it again"),
        (b"<html>Not found</html>", "download it again"),
        (pickle.dumps({"model": ONES, "made": date(2020, 1, 1)}), "asks for datetime.date"),
        (pickle.dumps({"model": {"a": np.array([None])}}), "not of plain numbers"),
        (pickle.dumps({"blobs": ONES}), "Caffe2"),
        (pickle.dumps({"model": {"a": {}}}), "no named arrays"),
    ],
    ids=range(7),
)
def test_conversion_refuses_anything_else(tmp_path, content, cause):
    source = tmp_path / "in.pkl"
    source.write_bytes(content)
    with pytest.raises(KgcapError, match=rf"(?s)in\.pkl.*{cause}"):
        convert(source, tmp_path / "out.safetensors")
    assert list(tmp_path.iterdir()) == [source]


def test_conversion_cannot_overwrite_its_input(tmp_path):
    source = write_pickle(tmp_path / "in.pkl", ONES)
    with pytest.raises(KgcapError, match=r"ends in \.safetensors"):
        convert(source, source)


def test_a_pickle_is_refused_with_a_command_that_works(tmp_path):
    with pytest.raises(KgcapError) as refusal:
        read_weights(write_pickle(tmp_path / "Ann's model.pkl", ONES))
    parser = argparse.ArgumentParser()
    command.register(parser.add_subparsers())
    arguments = parser.parse_args(shlex.split(str(refusal.value).split("`")[1])[1:])
    arguments.run(arguments)
    assert read_weights(tmp_path / "Ann's model.safetensors")["a.weight"].sum() == 600


@pytest.mark.parametrize("name", ["w.safetensors", "w.pth", "w.bin"])
def test_weights_are_read_whole_or_not_at_all(tmp_path, name):
    path, weights = tmp_path / name, {"a": torch.arange(999.0)}
    if name == "w.safetensors":
        save_file(weights, path)
    else:
        torch.save({"model": weights, "iteration": 9} if name == "w.pth" else weights, path)
    torch.testing.assert_close(read_weights(path), weights)
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(KgcapError, match=f"{name}.*Download it again"):
        read_weights(path)


def test_a_checkpoint_with_objects_is_not_unpickled(tmp_path):
    torch.save({"model": {"a": torch.ones(1)}, "made": date(2020, 1, 1)}, tmp_path / "w.pth")
    with pytest.raises(KgcapError, match="more than tensors"):
        read_weights(tmp_path / "w.pth")


def network():
    return nn.Sequential(nn.Linear(2, 3), nn.BatchNorm1d(3))


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"0.bias": None}, "1 missing .first: 0.bias"),
        ({"1.running_var": None}, "1 missing .first: 1.running_var"),
        ({"2.weight": torch.ones(1)}, "1 not in the network .first: 2.weight"),
        ({"0.bias": torch.ones(1)}, "1 of the wrong shape .first: 0.bias"),
        ({"0.bias": torch.full((3,), torch.nan)}, "1 not finite .first: 0.bias"),
    ],
)
def test_weights_must_fit_exactly(tmp_path, change, fault):
    weights = {name: value for name, value in (network().state_dict() | change).items() if value is not None}
    with pytest.raises(KgcapError, match=f"w.pth.*{fault}"):
        load_weights(network(), weights, tmp_path / "w.pth")


def test_a_file_with_folded_statistics_loads(tmp_path):
    source, model = network(), network()
    load_weights(model, dict(source.named_parameters()), tmp_path / "w.pth")
    torch.testing.assert_close(model.state_dict(), source.state_dict())


@pytest.mark.parametrize(
    "text",
    [
        "yolk\nstop sign,stopsign\ncafé",
        "\ufeffyolk\r\nstop sign,stopsign\r\ncafé\r\n\r\n",
        " yolk \r\rstop sign,stopsign\t\rcafé\u00a0\r",
        'yolk,\n"stop sign,stopsign",\ncafé,\n,\n',
    ],
)
def test_labels_as_people_save_them(tmp_path, text):
    (tmp_path / "labels.txt").write_bytes(text.encode())
    assert read_labels(tmp_path / "labels.txt", 3) == ["yolk", "stop sign,stopsign", "café"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"__background__\ncat\ndog\n", "3 labels.*2 classes"),
        (b"", "0 labels"),
        (b"0: cat\n1: dog\n", "numbered"),
        (b"cat\t10\ndog\t20\n", "several columns"),
        ("cat\ndog\n".encode("utf-16"), "not UTF-8"),
    ],
)
def test_labels_that_cannot_be_right(tmp_path, content, cause):
    (tmp_path / "labels.txt").write_bytes(content)
    with pytest.raises(KgcapError, match=f"labels.txt.*{cause}"):
        read_labels(tmp_path / "labels.txt", 2)


def test_the_visual_genome_labels_are_unchanged(real_data):
    path = real_data / "visual-genome/objects_vocab.txt"
    assert read_labels(path, 1600) == path.read_text().splitlines()


@given(st.integers(0, 5), st.integers(1, 6), st.integers(0, 999))
def test_each_top_class_gets_its_best_box(proposals, count, seed):
    torch.manual_seed(seed)
    features, boxes, scores = torch.rand(proposals, 3), torch.rand(proposals, 4, 4), torch.rand(proposals, 4)
    best = {}
    for row, column in sorted(np.ndindex(proposals, 4), key=lambda pair: -scores[pair]):
        left, top, right, bottom = boxes[row, column]
        if left < right and top < bottom and len(best) < count:
            best.setdefault(column, row)
    found = best_of_top_classes(features, boxes, scores, "abcd", count)
    rows, columns = list(best.values()), list(best)
    assert found.labels == ["abcd"[column] for column in columns]
    np.testing.assert_array_equal(found.features, features[rows].numpy(), strict=True)
    np.testing.assert_array_equal(found.boxes, boxes[rows, columns].numpy(), strict=True)
    np.testing.assert_array_equal(found.scores, scores[rows, columns].numpy(), strict=True)
