import pytest

from kgcap.workflow.forecast.amounts import Amount
from kgcap.workflow.forecast.rates import START_SECONDS, Rates


@pytest.fixture(autouse=True)
def in_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / ".snakemake").mkdir()


def test_a_later_run_scales_an_earlier_job_by_its_work():
    assert Rates().cost(Amount(("work",), 100), 1) is None
    Rates().note(Amount(("work",), 100), START_SECONDS + 50, 1000)
    assert Rates().cost(Amount(("other settings", "work"), 300), 1) == (START_SECONDS + 150, 3000, True)


def test_a_small_job_does_not_replace_a_large_one():
    for units, seconds in (100, 54), (2, 9):
        Rates().note(Amount(("work",), units), seconds, 0)
    assert Rates().cost(Amount(("work",), 100), 1).core_seconds == 54


def test_larger_pictures_take_longer_but_no_more_room():
    Rates().note(Amount(("work",), 100, effort=0.5), START_SECONDS + 50, 1000)
    costs = [Rates().cost(Amount(("work",), 100, effort=effort), 1)[:2] for effort in (0.5, 2)]
    assert costs == [(START_SECONDS + 50, 1000), (START_SECONDS + 200, 1000)]


@pytest.mark.parametrize(
    "kind",
    [
        "extract_appearance timm resnet18.a1_in1k",
        "extract_regions detr facebook/detr-resnet-50",
        "transcribe whisper openai/whisper-base",
    ],
)
def test_the_default_extractors_have_a_cost_before_any_job(kind):
    assert not Rates().cost(Amount((kind,), 1000), 1).is_measured_here
