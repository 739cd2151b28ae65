import json

import pytest

import plait
from plait.engines.ctc.alphabet import Alphabet
from plait.engines.ctc.folder import FrontEnd

pytestmark = pytest.mark.model


def test_the_processor_of_transformers_5_decides_on_normalizing(tmp_path):
    transformers = pytest.importorskip("transformers")
    from plait.training.ctc import networks
    from plait.training.network_settings import NetworkSettings

    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "vocab_size": 4}
    convolutions = {"conv_dim": [4, 4], "conv_kernel": [20, 16], "conv_stride": [20, 16]}
    transformers.Wav2Vec2ForCTC(
        transformers.Wav2Vec2Config(**sizes, **convolutions)
    ).save_pretrained(tmp_path)
    (tmp_path / "vocab.json").write_text(json.dumps({"<pad>": 0, "|": 1, "a": 2, "b": 3}))
    tokenizer = transformers.Wav2Vec2CTCTokenizer(tmp_path / "vocab.json")
    settings = NetworkSettings(tmp_path / "train.tsv", tmp_path / "m", ("en",))

    for normalizes, front_end in ((True, FrontEnd.WAVEFORM), (False, FrontEnd.RAW_WAVEFORM)):
        extractor = transformers.Wav2Vec2FeatureExtractor(do_normalize=normalizes)
        transformers.Wav2Vec2Processor(extractor, tokenizer).save_pretrained(tmp_path)
        start = networks.initialise(str(tmp_path), Alphabet(" ab"), settings, has_gpu=False)
        assert plait.load_model(tmp_path).card.front_end == start.card.front_end == front_end
