"""The files that back ends need and the hub does not hold: what each is, and where to get it."""

from kgcap.config.backend import File

CONCEPTNET = File(
    "ConceptNet 5.7's dump (CC BY-SA 4.0)",
    url="https://s3.amazonaws.com/conceptnet/downloads/2019/edges/conceptnet-assertions-5.7.0.csv.gz",
    # ConceptNet publishes none. This is the one that Hugging Face's `conceptnet5` dataset records.
    checksum="sha256:accd65fe94038584295574ddc26e1500c1919c8c4532bf771811cafd0948af7e",
    size=497_963_447,
)
MART_FEATURES = File(
    "the folder of MART's .npy features",
    "rt_yc2_feat.tar.gz or rt_anet_feat.tar.gz, linked at https://github.com/jayleicn/recurrent-transformer",
)
MART_DURATIONS = File(
    "MART's table of durations and frame counts",
    "yc2.tar.gz or anet.tar.gz, the annotations linked at https://github.com/salesforce/densecap, which hold "
    "yc2_duration_frame.csv and anet_duration_frame.csv",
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
_NLTK = "https://raw.githubusercontent.com/nltk/nltk_data/550b6625bcef1f2abff2ff770a5a0d272c9c6b2a/packages"
NLTK_DATA = {  # by their place in an nltk_data folder
    "taggers/averaged_perceptron_tagger_eng": File(
        "NLTK's English tagger",
        url=f"{_NLTK}/taggers/averaged_perceptron_tagger_eng.zip",
        checksum="sha256:6025f530624335c67d6547d44757b357b4e79bae030a0383e9887a92c1718f0b",
        size=1_539_115,
    ),
    "corpora/wordnet": File(
        "NLTK's WordNet",
        url=f"{_NLTK}/corpora/wordnet.zip",
        checksum="sha256:cbda5ea6eef7f36a97a43d4a75f85e07fccbb4f23657d27b4ccbc93e2646ab59",
        size=10_775_600,
    ),
}
VIDEO_SWIN = File(
    "Video Swin-B's Kinetics-600 weights",
    url="https://github.com/SwinTransformer/storage/releases/download/v1.0.4/"
    "swin_base_patch244_window877_kinetics600_22k.pth",
)
