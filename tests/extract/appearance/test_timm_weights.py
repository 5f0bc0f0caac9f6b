import numpy as np
import pytest
import timm
import torch
import transformers
from made_timm import CLIP, INCEPTION_RESNET_V2, RESNET200, write_timm
from PIL import Image
from safetensors.torch import load_file, save_file

from kgcap.config.schema import Appearance
from kgcap.errors import KgcapError
from kgcap.extract.appearance import timm_model

RESNET18, OPENAI = "resnet18.a1_in1k", "vit_base_patch32_clip_224.openai"
NOISE = np.random.default_rng(0).integers(0, 256, (6, 8, 3), np.uint8)
PICTURE = Image.fromarray(NOISE).resize((448, 336), Image.Resampling.BICUBIC)


def embed(model, weights=None, backend="timm"):
    return timm_model.load(Appearance(backend=backend, model=model, weights=weights and str(weights)))(
        [PICTURE]
    )


def test_local_files_give_the_features_of_the_published_model(tmp_path):
    (published,) = timm_model.fetch(RESNET18)
    torch.save(load_file(published), tmp_path / "w.pth")
    expected = embed(RESNET18)
    assert np.array_equal(embed(RESNET18, published), expected)
    assert np.array_equal(embed(RESNET18, tmp_path / "w.pth"), expected)


@pytest.mark.parametrize(("name", "size"), [(RESNET200, 2048), (INCEPTION_RESNET_V2, 1536)])
def test_the_papers_networks_give_timms_pooled_feature(tmp_path, name, size):
    """InceptionResNetV2 has its published weights, which timm fetches for itself."""
    path = write_timm(tmp_path / "w.safetensors", name) if name == RESNET200 else None
    model = timm.create_model(name, pretrained=not path, checkpoint_path=path).eval()
    model.reset_classifier(0)
    prepare = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    with torch.no_grad():
        expected = model(prepare(PICTURE)[None]).numpy()
    assert expected.shape == (1, size)
    ours = timm_model.load(Appearance(backend="timm", model=name, weights=path and str(path)))
    largest = np.abs(expected).max()
    np.testing.assert_allclose(ours.network(prepare(PICTURE)[None]), expected, atol=1e-5 * largest)
    # A few pixels round to the next grey level in the faster scaling.
    np.testing.assert_allclose(ours([PICTURE]), expected, atol=1e-3 * largest)


def test_hub_names_give_the_features_of_the_plain_name():
    (published,), expected = timm_model.fetch(RESNET18), embed(RESNET18)
    for name in f"timm/{RESNET18}", f"hf-hub:timm/{RESNET18}", f"timm/{RESNET18}@main":
        assert np.array_equal(embed(name), expected)
    assert np.array_equal(embed(f"hf-hub:timm/{RESNET18}", published), expected)


@torch.no_grad()
def test_openais_clip_gives_the_features_of_transformers_on_the_same_weights():
    (published,) = timm_model.fetch(OPENAI)
    stored = {
        key.removeprefix("visual."): value for key, value in load_file(published).items() if "visual" in key
    }
    weights = {
        "embeddings.class_embedding": stored["class_embedding"],
        "embeddings.position_embedding.weight": stored["positional_embedding"],
        "embeddings.patch_embedding.weight": stored["conv1.weight"],
    }
    parts = {"layer_norm1": "ln_1", "layer_norm2": "ln_2", "self_attn.out_proj": "attn.out_proj"}
    parts |= {"mlp.fc1": "mlp.c_fc", "mlp.fc2": "mlp.c_proj"}
    for kind in "weight", "bias":
        weights |= {f"pre_layrnorm.{kind}": stored[f"ln_pre.{kind}"]}
        weights |= {f"post_layernorm.{kind}": stored[f"ln_post.{kind}"]}
        for n in range(12):
            layer, block = f"encoder.layers.{n}", f"transformer.resblocks.{n}"
            weights |= {
                f"{layer}.{new}.{kind}": stored[f"{block}.{old}.{kind}"] for new, old in parts.items()
            }
            thirds = zip("qkv", stored[f"{block}.attn.in_proj_{kind}"].chunk(3), strict=True)
            weights |= {f"{layer}.self_attn.{letter}_proj.{kind}": third for letter, third in thirds}
    config = transformers.CLIPVisionConfig(hidden_act="quick_gelu")  # ViT-B/32
    oracle = transformers.CLIPVisionModelWithProjection(config).eval()
    oracle.vision_model.load_state_dict(weights)
    oracle.visual_projection.load_state_dict({"weight": stored["proj"].T})
    # The crop's offset is a whole number here, which the two libraries would otherwise round apart.
    picture = PICTURE.resize((336, 224))
    pixels = transformers.CLIPImageProcessor()(picture, return_tensors="pt").pixel_values
    expected = oracle(pixels).image_embeds.numpy()
    for model, file in (f"hf-hub:timm/{OPENAI}", None), (OPENAI, str(published)):
        found = timm_model.load(Appearance(backend="clip", model=model, weights=file))([picture])
        np.testing.assert_allclose(found, expected, atol=1e-4)

    # The back end timm and the backbone take the feature before the projection.
    network = timm_model.create(f"timm/{OPENAI}", None, "backbone").eval()
    pooled = network.forward_head(network.forward_features(pixels), pre_logits=True)
    np.testing.assert_allclose(pooled, oracle.vision_model(pixels).pooler_output, atol=1e-4)
    with pytest.raises(KgcapError, match="other sizes than the network"):
        embed("vit_base_patch16_clip_224.openai", published, "clip")


@pytest.mark.parametrize(
    ("name", "weights", "quick"),
    [
        (OPENAI, None, True),
        (f"hf-hub:timm/{OPENAI}", None, True),
        (f"timm/{CLIP}", None, True),
        (CLIP, None, False),
        (OPENAI, "own.safetensors", False),
    ],
)
def test_a_backbone_has_its_activation_unless_an_earlier_one_was_tuned_without(name, weights, quick, caplog):
    with torch.device("meta"):
        activation = type(timm_model.bare(name, weights, "backbone").blocks[0].mlp.act).__name__
    assert (activation == "QuickGELU") == quick
    assert ("Set `backbone.model` to vit_base_patch32_clip_quickgelu_224" in caplog.text) != quick


def test_cut_incomplete_and_mismatched_files_are_named(tmp_path):
    (published,) = timm_model.fetch(RESNET18)
    (tmp_path / "cut.safetensors").write_bytes(published.read_bytes()[:-1])
    weights = load_file(published)
    save_file({k: v for k, v in weights.items() if k != "bn1.bias"}, tmp_path / "part.safetensors")
    torch.save(torch.nn.Linear(1, 1), tmp_path / "pickle.pth")
    for path in tmp_path.iterdir():
        with pytest.raises(KgcapError, match=f"(?s){path.name}.*appearance.weights"):
            embed(RESNET18, path)
    with pytest.raises(KgcapError, match=r"(?s)model\.safetensors.*resnet34"):
        embed("resnet34.a1_in1k", published)


@pytest.mark.parametrize("name", ["resnet19", "resnet200", "resnet18.no_such_tag"])
def test_a_name_without_published_weights_cannot_be_fetched(name):
    with pytest.raises(KgcapError, match=f"(?s){name}.*appearance.model"):
        timm_model.fetch(name)


@pytest.mark.parametrize("name", [RESNET18, "vit_base_patch32_clip_224.openai_ft_in1k"])
def test_clip_refuses_a_classifier(name):
    with pytest.raises(KgcapError, match="CLIP image encoder"):
        embed(name, backend="clip")
