"""The schema of the configuration. It holds values only: a stage gets its section, and no code from here."""

from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, get_args

from pydantic import (
    BeforeValidator,
    Discriminator,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    Tag,
    create_model,
    field_validator,
    model_validator,
)

from kgcap.config.captioners import NEW_STAGES, SPECS, check_names
from kgcap.config.sections import Chosen, Name, Pretrained, Rate, Section, Share

# The annotation formats that the workflow trains from. `kgcap.data.datasets.readers` has a reader for each.
Format = Literal["youcook2", "activitynet", "msrvtt", "msvd", "vatex", "vatex_zh", "table"]
FORMATS = get_args(Format)
_LISTED = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
Files = Annotated[list[str], Field(min_length=1), _LISTED]
Precision = Literal["float32", "bfloat16", "int8"]
Control = Literal["none", "shuffled", "oracle"]
FilesOrSplits = Annotated[
    Annotated[Files, Tag("files")] | Annotated[dict[Literal["train", "val", "test"], Files], Tag("splits")],
    Discriminator(lambda value: "splits" if isinstance(value, dict) else "files"),
]


class Dataset(Section):
    name: Name
    """The dataset's folder under `results/data/`."""
    format: Format
    """The format of the annotations."""
    annotations: FilesOrSplits
    """A file, a list of files, or either of these under each of `train`, `val` and `test`."""
    videos: str | None = None
    """The folder of videos. Not needed if everything is imported."""
    shards: int = Field(default=16, ge=1, le=4096)
    """Jobs for each extraction stage. Changing it extracts everything again."""
    on_bad_video: Literal["skip", "error"] = "skip"
    """Whether a missing or corrupt video is left out or stops the run before training."""
    keep_frames: bool = True
    """False deletes the sampled frames after use, so changing a frame model samples them again. CAT's dense
    frames stay. With several datasets, it must be false for all."""
    val_share: float = Field(default=0.1, gt=0, lt=1)
    """The share of videos for validation if the annotations have no such split, and for the holdout."""
    test_share: float = Field(default=0.1, gt=0, lt=1)
    """The share of videos for testing if the annotations have no splits."""
    split_seed: NonNegativeInt = 0
    """The seed of those splits. A hash places each video, so the order of rows does not matter."""
    holdout: bool = False
    """Choose the checkpoint on videos held out of `train`, instead of on `val`."""
    train_videos: PositiveInt | None = None
    """Keep only this many training videos, chosen by `split_seed`, to see what less data gives."""


class Split(Section):
    """Our addition: a run's own splits, in place of the dataset's. Extraction is shared among them."""

    folds: int | None = Field(default=None, ge=2, le=20)
    """Deal all source videos into this many folds, and test on one. An experiment's `folds` runs them all."""
    fold: PositiveInt = 1
    """The fold to test on."""
    val_share: float = Field(default=0.05, gt=0, lt=1)
    """The share of the other folds' source videos that is kept for validation."""
    seed: NonNegativeInt = 0
    """The seed of the folds."""
    unseen: Annotated[list[Annotated[str, Field(pattern=r"\w")]], _LISTED] = Field(default=[])
    """Words or phrases that a model must not learn from captions. Only the scored split keeps captions that
    hold one. Name each form, such as `onion` and `onions`."""

    @model_validator(mode="after")
    def _is_a_fold(self) -> Self:
        if self.fold > (self.folds or 1):
            raise ValueError(f"there is no fold {self.fold}: set folds to at least that")
        return self


class Frames(Section):
    fps: float = Field(default=2.0, gt=0, le=120)
    """Frames sampled each second."""
    short_side: int = Field(default=320, ge=32, le=4320)
    """Larger frames are scaled down to this many pixels."""
    jpeg_quality: int = Field(default=90, ge=1, le=100)
    """The quality of the stored frames. It shows in the features, most of all in CLIP's."""
    full_colour: bool = False
    """Store the colour of each pixel, where JPEG usually shares it among four. For appearance and regions."""


class Features(Chosen):
    weights: str | None = None
    """Your own weight file, instead of a download."""
    source: str | None = None
    """The file or folder to import."""
    durations: str | None = None
    """MART's table of durations and frame counts."""
    step: PositiveFloat | None = None
    """Seconds between the rows of an HDF5 file. Without it, the rows have no times."""


class Appearance(Features, Pretrained):
    model: str = ""
    """A timm name, a hub repository, or a folder with `config.json` and weights. `dinov2` takes the last two,
    and `clip` only the CLIP encoders that timm knows by name."""
    weights: str | None = None
    """Your own weights for `model`, in timm's or open_clip's layout."""
    frames_per_video: PositiveInt | None = None
    """Use at most this many evenly spaced frames. Refused if clips have times."""
    precision: Precision = "float32"
    """`bfloat16` is faster only on processors that support it. `int8` is ours, for `clip` and `dinov2`. It
    runs on an x86 processor, and uses no GPU."""

    @model_validator(mode="after")
    def _can_be_rounded(self) -> Self:
        if self.precision == "int8" and self.backend not in ("clip", "dinov2"):
            raise ValueError(
                "int8 is for the back ends clip and dinov2: set precision to float32 or bfloat16"
            )
        return self


class Motion(Features):
    backend: str = "none"
    """Which back end runs this stage. With `mart` here and for appearance, the two share their files."""


class Regions(Pretrained):
    weights: str | None = None
    """The detector's weights, as safetensors or a PyTorch checkpoint."""
    config: str | None = None
    """A Detectron2 YAML config of a Faster R-CNN (C4, FPN or DC5), by default Visual Genome's. It sets the
    input size, so match `frames.short_side` to it. Edits to its `_BASE_` go unnoticed."""
    labels: str | None = None
    """The classes, one on each line, with commas between synonyms. For `detectron2`, leave out the
    background; the default is Visual Genome's list."""
    source: str | None = None
    """The file or folder to import."""
    short_side: int = Field(default=320, ge=32, le=4320)
    """The size of DETR's input, in pixels."""
    precision: Precision = "float32"
    """As `appearance.precision`."""
    per_frame: PositiveInt = 6
    """Keep the best box of this many classes in each frame, however low their scores."""
    frames_per_video: PositiveInt | None = None
    """Search at most this many evenly spaced frames. Refused if clips have times."""


class Speech(Pretrained):
    model: str = ""
    """A Whisper size such as `small.en`, a hub repository, or a folder."""
    weights: str | None = None
    """OpenAI's `.pt` file, instead of a download."""
    source: str | None = None
    """The transcripts to import."""
    language: str = Field(default="en", pattern=r"^[a-z]{2,3}$")
    """Whisper's language code. Speech in other languages is loosely translated or lost. Both graphs need
    English."""
    voice_threshold: float = Field(default=0.5, gt=0, lt=1)
    """Whisper hears only the sound to which Silero VAD gives this probability of a voice."""
    track: PositiveInt | Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9-]+$")] | None = None
    """The sound track to hear instead of the default one: its number, from 1, or its language, such as
    `en` or `eng`."""


class Masking(Section):
    """TextKG's Figure 3: spoken words that no later stage hears."""

    share: Share = 0
    """The share of spoken words removed before any stage reads them, for TextKG's Figure 3. Words masked at
    one share are masked at every higher one."""
    seed: NonNegativeInt = 0
    """The seed of the mask. All training seeds share one mask."""


class SpecificGraph(Pretrained):
    weights: str | None = None
    """A `stanza_resources` folder, instead of a download."""
    transcripts: str | None = None
    """Other transcripts of the same videos to build the graph from. They need no times."""
    videos: Literal["all", "train"] = "all"
    """Whose speech builds the graph. The paper uses every split."""
    min_count: PositiveInt = 1
    """How often a phrase must be heard to become an edge."""
    supported: bool = False
    """Our addition: a phrase that is heard once becomes an edge only if it is no pair of nouns, and other
    phrases show that its words can play their parts."""


class GeneralGraph(Section):
    source: str | list[str] | None = None
    """ConceptNet's dump, a conceptnet-lite database or a table of triples, or a list of these. By default the
    dump is downloaded (498 MB)."""
    keywords: Literal["conceptnet", "all", "none"] = "conceptnet"
    """Which graphs keep only the edges that touch a keyword of the training clips. `conceptnet` means its
    dump and its database, so a table of your own stays whole."""

    @field_validator("source")
    @classmethod
    def _one_spelling(cls, source: str | list[str] | None) -> str | list[str] | None:
        if not isinstance(source, list):
            return source
        if not source or not all(source):
            raise ValueError("name a file in each entry, or remove the key")
        return source if len(source) > 1 else source[0]


class Retrieval(Pretrained):
    backend: str = "sbert"
    """Which back end ranks the triples."""
    per_region: PositiveInt = 5
    """Triples kept for each region label."""
    by_frames: bool = False
    """Our addition: also rank triples by their nearness to the clip's frames. `appearance` must be a CLIP."""
    by_video: bool = False
    """Our addition: put first the triples whose far end is said elsewhere in the clip's video."""
    control: Control = "none"
    """For experiments. `shuffled` gives each clip another's triples, and `oracle` the words of its own
    reference captions."""


class Memory(Pretrained):
    """Our addition: captions near a clip in CLIP's space. `use.memory` turns it on."""

    backend: str = "clip"
    """Which back end embeds the captions."""
    model: str = ""
    """Leave it empty: the text tower is that of `appearance.model`."""
    source: str | None = None
    """Captions to add to those of training: a `.txt` file with one on each line, or annotations in any
    format, of which the validation and test splits are left out. No videos are needed."""
    neighbours: int = Field(default=200, ge=1, le=1000)
    """Captions retrieved for each clip. All vote in ranking by agreement; five are shown."""
    temperature: PositiveFloat = 0.035
    """Of the softmax that weights the captions in a clip's summary."""
    control: Control = "none"
    """For experiments. `shuffled` searches with another clip's frames, and `oracle` with the clip's own
    reference captions."""


class Words(Pretrained):
    weights: str | None = None
    """A GloVe file (`.txt`, `.txt.gz` or `.zip`), instead of a download."""
    min_count: PositiveInt = 1
    """How often a word must occur in the training captions for TextKG to write it."""


class Use(Section):
    """The switches of TextKG's Table 7, in the order of its columns."""

    video: bool = True
    """Read appearance and motion (V-F in TextKG's Table 7)."""
    regions: bool = True
    """Read regions (R-F). Both graphs need them."""
    text: bool = True
    """Read the transcript (Text). The graphs and the ranking use speech either way."""
    general_graph: bool = True
    """Read triples from ConceptNet (G-KG)."""
    specific_graph: bool = True
    """Read triples from the speech (S-KG)."""
    selection: bool = True
    """Rank triples by the speech instead of by weight (K-S)."""
    memory: bool = False
    """Our addition: read the captions that the `memory` retrieves. CAT and `gist` follow this switch too."""

    @model_validator(mode="after")
    def _has_something_to_read(self) -> Self:
        if not (self.video or self.regions or self.text):
            raise ValueError("turn on at least one of video, regions and text")
        if (self.general_graph or self.specific_graph) and not self.regions:
            raise ValueError(
                "knowledge is retrieved for regions: turn regions on, or general_graph and specific_graph off"
            )
        return self


class Tokens(Section):
    video_steps: PositiveInt = 98
    """The most video tokens of a clip, evenly spaced."""
    region_frames: PositiveInt = 40
    """The most frames of a clip that give regions, evenly spaced."""
    regions: PositiveInt = 240
    """The most regions of a clip, by score."""
    transcript_words: PositiveInt = 300
    """The most spoken words of a clip, from its start."""
    caption_words: PositiveInt = 20
    """The longest caption written, and the longest that TextKG trains on. CAT counts WordPieces."""


class Captioner(Chosen):
    backend: str = "textkg"
    """Which captioner to train."""


class Concepts(Pretrained):
    backend: str = "textblob"
    """Which tagger finds the nouns and verbs."""
    model: str = ""
    """A hub repository or folder whose `vocab.txt` lists the WordPieces."""
    weights: str | None = None
    """An `nltk_data` folder, instead of a download."""
    vocabulary: Literal["all", "training"] = "all"
    """Whether CAT knows every WordPiece, as in the paper, or only those of the training captions."""
    control: Control = "none"
    """For experiments. In place of the parser's concepts, `oracle` gives CAT those of the clip's own
    reference captions, and `shuffled` those of another clip's."""


class Backbone(Pretrained):
    backend: str = "stored"
    """CAT's video encoder. `stored` reads the appearance features; the others train on pixels."""
    model: str = ""
    """A timm name or, for `swin`, `base`, `small` or `tiny`."""
    weights: str | None = None
    """Your own weight file, which Swin's `small` and `tiny` need. Swin takes its authors' or torchvision's
    layout."""
    frames: int = Field(default=64, ge=1, le=1024)
    """Frames of each clip."""
    size: int = Field(default=224, ge=32, le=1024)
    """The short side and the square crop, in pixels."""
    stochastic_depth: Rate = 0.2
    """The drop rate of Swin's last block."""

    @model_validator(mode="after")
    def _has_weights(self) -> Self:
        if self.backend == "swin" and self.model not in ("base", "small", "tiny"):
            raise ValueError("set model to base, small or tiny, the sizes of Video Swin")
        if self.backend == "swin" and self.model != "base" and not self.weights:
            raise ValueError(f"only the size base is downloaded: set weights to a file of size {self.model}")
        return self


class Parser(Section):
    """The concept parsers that give TextKG its regions."""

    folds: int = Field(default=5, ge=2, le=100)
    """How many parsers `regions.backend: concepts` trains."""
    epochs: PositiveInt = 20
    """Epochs for each parser."""
    batch_size: PositiveInt = 16
    """Clips in a step."""
    passes_at_once: PositiveInt | None = None
    """Clips on the device at a time. By default, the whole batch."""
    learning_rate: PositiveFloat = 1e-3
    """The peak learning rate."""
    seed: NonNegativeInt = 0
    """The seed of the parsers' training."""


class Training(Section):
    seed: NonNegativeInt = 0
    """The seed of the training."""
    epochs: PositiveInt = 50
    """Each epoch covers every caption once."""
    schedule: Literal["fixed", "by_data"] = "fixed"
    """With `by_data`, our addition, `epochs` is the number for 10,000 captions. Eight times as many captions
    get half as many epochs, and an eighth twice as many."""
    init_from: str | None = None
    """A trained model's folder to start from. The run needs that model's sizes and extractors. Its words are
    kept, and those of the new clips are added."""
    batch_size: PositiveInt = 6
    """Passes in a step, over all GPUs. A pass encodes one clip."""
    captions_per_pass: PositiveInt = 20
    """The most captions of a clip that share a pass. The papers use 1. Small models learn sooner with few."""
    passes_at_once: PositiveInt | None = None
    """Passes on the device at a time; by default, the whole batch. Lower it to save memory without changing
    the gradient."""
    learning_rate: PositiveFloat = 1e-4
    """The peak learning rate."""
    backbone_rate: NonNegativeFloat = 0.05
    """The share of that rate for CAT's backbone. 0 freezes it."""
    warmup: Rate = 0.1
    """The share of steps that warm up. Linear decay follows."""
    weight_decay: NonNegativeFloat = 0.01
    """Decoupled weight decay. It spares biases, norms, TextKG's type vectors and CAT's graph."""
    gradient_norm: PositiveFloat = 1.0
    """Gradients are clipped to this norm."""
    average_decay: Rate = 0.9999
    """The highest decay of the weights' moving average, which is what gets evaluated."""
    keep: Literal["best", "last"] = "best"
    """The epoch to keep. `best` goes by validation CIDEr."""
    mixed_precision: bool = True
    """On CUDA, train in bfloat16, or float16 on older cards."""
    gist_noise: NonNegativeFloat = 1.0
    """For a model that reads a clip's gist: the length of the noise on its features and on the memory's
    summary, which each have length 1."""
    gist_blind: Share = 0.3
    """The share of passes in which such a model gets the memory's summary without the features."""
    gist_hints: bool = False
    """Whether such a model favours the words of the clip's remembered captions, as far as it learns to."""
    shuffle_features: bool = False
    """A control: pair each clip's captions with another clip's inputs."""


class Decoding(Section):
    split: Literal["holdout", "val", "test"] = "test"
    """The split to caption and score. While tuning, use `holdout` or `val`."""
    beam: int = Field(default=1, ge=1, le=100)
    """The beam width. 1 is greedy, as in the papers."""
    length_penalty: NonNegativeFloat = 1.0
    """Beam search divides a caption's log probability by its length to this power."""
    ranker: Literal["likelihood", "agreement"] = "likelihood"
    """`agreement` is our addition: it draws captions at random and keeps the one most like the others."""
    samples: int = Field(default=48, ge=2, le=512)
    """How many captions `agreement` draws."""
    temperature: float = Field(default=0.7, gt=0, le=10)
    """Their temperature. A lower one keeps closer to the likeliest words."""
    seed: int = Field(default=0, ge=0, lt=2**63)
    """Their seed."""
    memory_share: Share = 0.9
    """The share of the vote that goes to the remembered captions, if the model reads the memory."""
    explain: bool = False
    """Store each word's probability and the input that it rests on, for the report. Each clip is then encoded
    several times more."""

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if self.ranker == "agreement" and self.beam > 1:
            raise ValueError(
                "agreement draws its captions without a beam: set beam to 1, or ranker to likelihood"
            )
        return self


if TYPE_CHECKING:
    _NewInputs = Section

    class _Captioners(Section):
        cat: Any  # concept parsers read it too

else:
    _Captioners, _NewInputs = (
        create_model(
            "Declared",
            __base__=Section,
            **{name: (own.settings, own.settings()) for name, own in declared.items()},
        )
        for declared in (SPECS, NEW_STAGES)
    )


class Recipe(_Captioners):
    """What decides a model's weights, given its inputs. Each captioner adds a section of its name."""

    captioner: Captioner = Captioner()
    tokens: Tokens = Tokens()
    backbone: Backbone = Backbone()
    training: Training = Training()


class Run(Recipe, _NewInputs):
    split: Split = Split()
    frames: Frames = Frames()
    appearance: Appearance
    motion: Motion = Motion()
    regions: Regions
    speech: Speech
    masking: Masking = Masking()
    specific_graph: SpecificGraph
    general_graph: GeneralGraph = GeneralGraph()
    retrieval: Retrieval
    memory: Memory = Memory()
    words: Words
    concepts: Concepts = Concepts()
    parser: Parser = Parser()
    use: Use = Use()
    decoding: Decoding = Decoding()

    @model_validator(mode="after")
    def _suits_the_captioner(self) -> Self:
        if spec := SPECS.get(self.captioner.backend):  # the loader names an unknown one
            spec.check(self)
            if "memory" in spec.inputs(self):
                self._check_memory()
            if "knowledge" in spec.inputs(self) and self.retrieval.by_frames and not self._has_clip():
                raise ValueError(
                    "frames are compared with triples by CLIP's published weights: set appearance.backend to "
                    "clip, without weights, and use.video to true, or else retrieval.by_frames to false"
                )
            if self.split.unseen and "memory" in spec.inputs(self) and self.memory.source:
                raise ValueError("added text may hold the words of split.unseen: remove one of the two")
            if self.concepts.control != "none" and self.captioner.backend != "cat":
                raise ValueError("only the captioner cat follows concepts.control: remove it")
        if self.split.folds and self.decoding.split != "test":
            raise ValueError("a fold is scored on its own videos: set decoding.split to test")
        return self

    def _has_clip(self) -> bool:
        return self.use.video and self.appearance.backend == "clip" and not self.appearance.weights

    def _check_memory(self) -> None:
        if not self._has_clip():
            raise ValueError(
                "the memory is searched with CLIP's published weights: set appearance.backend to clip, "
                "without weights, and use.video to true, or else use.memory to false"
            )
        if self.memory.model not in ("", self.appearance.model):
            raise ValueError("the memory's text tower is that of appearance.model: remove memory.model")


SECTIONS: dict[str, Any] = {name: field.annotation for name, field in Run.model_fields.items()}
# Where stage and section differ in name.
SECTION_OF = {"transcripts": "speech", "masked": "masking", "knowledge": "retrieval", "added_text": "memory"}


class Config(Section):
    preset: str
    """The set of defaults: `light`, `paper` or `best`."""
    downloads: str = "resources/downloads"
    """The folder for downloaded files. Projects can share it."""
    dataset: Dataset
    runs: dict[Name, Run] = Field(min_length=1)


check_names(
    {name for section in (Recipe, Run, Config) for name in section.__annotations__}
    | {
        *SECTION_OF,
        "captioners",
        "clips",
        "corrections",
        "datasets",
        "dense_frames",
        "experiments",
        "model",
        "report",
    }
)
