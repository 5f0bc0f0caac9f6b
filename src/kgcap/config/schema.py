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
    model_validator,
)

from kgcap.config.captioners import NEW_INPUTS, SPECS
from kgcap.config.sections import Chosen, Name, Pretrained, Rate, Section, Share

# The annotation formats that the workflow trains from. `kgcap.data.datasets.readers` has a reader for each.
Format = Literal["youcook2", "activitynet", "msrvtt", "msvd", "vatex", "table"]
FORMATS = get_args(Format)
Files = Annotated[
    list[str],
    Field(min_length=1),
    BeforeValidator(lambda value: [value] if isinstance(value, str) else value),
]
FilesOrSplits = Annotated[
    Annotated[Files, Tag("files")] | Annotated[dict[Literal["train", "val", "test"], Files], Tag("splits")],
    Discriminator(lambda value: "splits" if isinstance(value, dict) else "files"),
]


class Dataset(Section):
    name: Name
    format: Format
    annotations: FilesOrSplits
    videos: str | None = None
    shards: int = Field(default=16, ge=1, le=4096)
    on_bad_video: Literal["skip", "error"] = "skip"
    keep_frames: bool = True
    val_share: float = Field(default=0.1, gt=0, lt=1)
    test_share: float = Field(default=0.1, gt=0, lt=1)
    split_seed: NonNegativeInt = 0
    holdout: bool = False


class Frames(Section):
    fps: float = Field(default=2.0, gt=0, le=120)
    short_side: int = Field(default=320, ge=32, le=4320)
    jpeg_quality: int = Field(default=90, ge=1, le=100)


class Features(Chosen):
    weights: str | None = None
    source: str | None = None
    durations: str | None = None
    step: PositiveFloat | None = None


class Appearance(Features, Pretrained):
    frames_per_video: PositiveInt | None = None
    precision: Literal["float32", "bfloat16"] = "float32"


class Motion(Features):
    backend: str = "none"


class Regions(Pretrained):
    weights: str | None = None
    config: str | None = None
    labels: str | None = None
    source: str | None = None
    short_side: int = Field(default=320, ge=32, le=4320)
    per_frame: PositiveInt = 6
    frames_per_video: PositiveInt | None = None


class Speech(Pretrained):
    weights: str | None = None
    source: str | None = None
    language: str = Field(default="en", pattern=r"^[a-z]{2,3}$")
    voice_threshold: float = Field(default=0.5, gt=0, lt=1)


class Masking(Section):
    """TextKG's Figure 3: spoken words that no later stage hears."""

    share: Share = 0
    seed: NonNegativeInt = 0


class SpecificGraph(Pretrained):
    weights: str | None = None
    transcripts: str | None = None
    videos: Literal["all", "train"] = "all"
    min_count: PositiveInt = 1


class GeneralGraph(Section):
    source: str | None = None


class Retrieval(Pretrained):
    backend: str = "sbert"
    per_region: PositiveInt = 5


class Words(Pretrained):
    weights: str | None = None
    min_count: PositiveInt = 1


class Use(Section):
    """The switches of TextKG's Table 7, in the order of its columns."""

    video: bool = True
    regions: bool = True
    text: bool = True
    general_graph: bool = True
    specific_graph: bool = True
    selection: bool = True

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
    region_frames: PositiveInt = 40
    regions: PositiveInt = 240
    transcript_words: PositiveInt = 300
    caption_words: PositiveInt = 20


class Captioner(Chosen):
    backend: str = "textkg"


class Concepts(Pretrained):
    backend: str = "textblob"
    weights: str | None = None
    vocabulary: Literal["all", "training"] = "all"


class Backbone(Pretrained):
    backend: str = "stored"
    weights: str | None = None
    frames: int = Field(default=64, ge=1, le=1024)
    size: int = Field(default=224, ge=32, le=1024)
    stochastic_depth: Rate = 0.2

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
    epochs: PositiveInt = 20
    batch_size: PositiveInt = 16
    passes_at_once: PositiveInt | None = None
    learning_rate: PositiveFloat = 1e-3
    seed: NonNegativeInt = 0


class Training(Section):
    seed: NonNegativeInt = 0
    epochs: PositiveInt = 50
    batch_size: PositiveInt = 6
    captions_per_pass: PositiveInt = 20
    passes_at_once: PositiveInt | None = None
    learning_rate: PositiveFloat = 1e-4
    backbone_rate: NonNegativeFloat = 0.05
    warmup: Rate = 0.1
    weight_decay: NonNegativeFloat = 0.01
    gradient_norm: PositiveFloat = 1.0
    average_decay: Rate = 0.9999
    keep: Literal["best", "last"] = "best"
    mixed_precision: bool = True
    shuffle_features: bool = False


class Decoding(Section):
    split: Literal["holdout", "val", "test"] = "test"
    beam: int = Field(default=1, ge=1, le=100)
    length_penalty: NonNegativeFloat = 1.0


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
        for declared in (SPECS, NEW_INPUTS)
    )


class Recipe(_Captioners):
    """What decides a model's weights, given its inputs. Each captioner adds a section of its name."""

    captioner: Captioner = Captioner()
    tokens: Tokens = Tokens()
    backbone: Backbone = Backbone()
    training: Training = Training()


class Run(Recipe, _NewInputs):
    frames: Frames = Frames()
    appearance: Appearance
    motion: Motion = Motion()
    regions: Regions
    speech: Speech
    masking: Masking = Masking()
    specific_graph: SpecificGraph
    general_graph: GeneralGraph = GeneralGraph()
    retrieval: Retrieval
    words: Words
    concepts: Concepts = Concepts()
    parser: Parser = Parser()
    use: Use = Use()
    decoding: Decoding = Decoding()

    @model_validator(mode="after")
    def _suits_the_captioner(self) -> Self:
        if spec := SPECS.get(self.captioner.backend):  # the loader names an unknown one
            spec.check(self)
        return self


SECTIONS: dict[str, Any] = {name: field.annotation for name, field in Run.model_fields.items()}
# Where stage and section differ in name.
SECTION_OF = {"transcripts": "speech", "masked": "masking", "knowledge": "retrieval"}


class Config(Section):
    preset: str
    downloads: str = "resources/downloads"
    dataset: Dataset
    runs: dict[Name, Run] = Field(min_length=1)
