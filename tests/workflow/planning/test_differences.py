"""The names that tell runs apart."""

from kgcap.workflow.planning.differences import distinguishing, settings_of
from kgcap.workflow.reruns.outdated import own_runs


def told(**runs):
    planned = own_runs({"dataset": {"name": "d", "format": "table", "annotations": "c.csv"}, "runs": runs})
    return distinguishing([settings_of(run) for run in planned.values()])


def test_two_runs_both_name_the_setting_in_which_they_differ():
    assert told(a={}, b={"textkg": {"blocks": 5}, "cat": {"layers": 3}})[1] == ["textkg", "textkg.blocks 5"]
    assert told(a={}, b={"use": {"text": False}}) == [
        ["textkg", "use.text true"],
        ["textkg", "use.text false"],
    ]


def test_of_several_only_the_unusual_do_and_a_captioners_own_defaults_are_not_unusual():
    found = told(
        a={}, b={"decoding": {"beam": 3}}, c={"training": {"epochs": 9}}, d={"captioner": {"backend": "cat"}}
    )
    assert found == [["textkg"], ["textkg", "decoding.beam 3"], ["textkg", "training.epochs 9"], ["cat"]]


def test_another_back_end_stands_for_its_section():
    imported = {"regions": {"backend": "files", "source": "regions.h5"}}
    assert told(a={}, b={"use": {"text": False}}, c=imported)[2] == ["textkg", "regions.backend files"]
