"""The files that back ends need and the hub does not hold: what each is, and where to get it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class File:
    """With a `url` the workflow downloads it, and a `bundled` one comes with kgcap. Users bring the rest."""

    what: str
    where: str = ""
    url: str = ""
    checksum: str = ""  # algorithm:digits, which may be only the first digits
    bundled: str = ""  # under resources/

    def describe(self) -> str:
        return (
            f"{self.what}. Get it from {self.where or self.url}"
            if self.where or self.url
            else f"{self.what}."
        )


CONCEPTNET = File(
    "ConceptNet 5.7's dump (CC BY-SA 4.0)",
    url="https://s3.amazonaws.com/conceptnet/downloads/2019/edges/conceptnet-assertions-5.7.0.csv.gz",
    # ConceptNet publishes none. This is the one that Hugging Face's `conceptnet5` dataset records.
    checksum="sha256:accd65fe94038584295574ddc26e1500c1919c8c4532bf771811cafd0948af7e",
)
MART_FEATURES = File(
    "the folder of MART's .npy features",
    "rt_yc2_feat.tar.gz or rt_anet_feat.tar.gz, linked at https://github.com/jayleicn/recurrent-transformer",
)
MART_DURATIONS = File(
    "MART's table of durations and frame counts",
    "video_feature/ in https://github.com/jayleicn/recurrent-transformer",
)
BN_INCEPTION = File(
    "BN-Inception's flow weights",
    url="https://www.dropbox.com/s/35ftw2t4mxxgjae/BNInceptionFlow-ef652051.pth.tar?dl=1",
)
RESNEXT_3D = File(
    "resnext-101-kinetics.pth",
    "the old pretrained models of https://github.com/kenshohara/3D-ResNets-PyTorch",
)
C3D = File(
    "C3D's Sports-1M weights",
    url="https://download.openmmlab.com/mmaction/recognition/c3d/c3d_sports1m_pretrain_20201016-dcc47ddc.pth",
    checksum="sha256:dcc47ddc",
)
VISUAL_GENOME_WEIGHTS = File(
    "the detector's weights (for Visual Genome, faster_rcnn_from_caffe_attr.pkl after `kgcap convert`)",
    "https://github.com/airsplay/py-bottom-up-attention, or take pytorch_model.bin as it is from "
    "https://huggingface.co/unc-nlp/frcnn-vg-finetuned",
)
VISUAL_GENOME_CONFIG = File("a Detectron2 config", bundled="detectron2/visual-genome-r101-c4.yaml")
VISUAL_GENOME_LABELS = File(
    "Visual Genome's 1,600 labels",
    url="https://raw.githubusercontent.com/airsplay/py-bottom-up-attention/master/demo/data/genome/"
    "1600-400-20/objects_vocab.txt",
)
VIDEO_SWIN = File(
    "Video Swin-B's Kinetics-600 weights",
    url="https://github.com/SwinTransformer/storage/releases/download/v1.0.4/"
    "swin_base_patch244_window877_kinetics600_22k.pth",
)
