import pytest


@pytest.fixture(scope="session")
def train_extra():
    for module in ("torch", "transformers", "accelerate", "onnx"):
        pytest.importorskip(module)


@pytest.fixture(scope="session")
def toy_base(train_extra, tmp_path_factory):
    """A wav2vec 2.0 encoder with random weights, small enough to train in no time."""
    import transformers

    folder = tmp_path_factory.mktemp("base")
    config = transformers.Wav2Vec2Config(
        hidden_size=16,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=16,
        conv_dim=[4, 4],
        conv_kernel=[20, 16],
        conv_stride=[20, 16],
        num_conv_pos_embeddings=4,
        num_conv_pos_embedding_groups=2,
    )
    transformers.Wav2Vec2Model(config).save_pretrained(folder)
    return folder
