"""Models of random weights, small enough to make and to train in a second."""

import json
import shutil
import string
from pathlib import Path

import pytest

WORDS = "the a of cat dog owl fox hen pig cow bee ant elk sleeps runs eats sings red blue old new"
SPECIAL = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """A folder with an `encoder` and a `reranker`, each with its ONNX graph, and a `bare` one."""
    import torch
    import transformers
    from sentence_transformers import CrossEncoder, SentenceTransformer

    from vicinal.neural.exporting import quietly
    from vicinal.training.models import save

    root, letters = tmp_path_factory.mktemp("models"), string.ascii_lowercase + string.digits
    tokens = [*SPECIAL, *WORDS.split(), *letters, *(f"##{letter}" for letter in letters), ":"]
    vocabulary = {token: number for number, token in enumerate(dict.fromkeys(tokens))}
    config = transformers.BertConfig(
        vocab_size=len(vocabulary),
        hidden_size=32,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=64,
        max_position_embeddings=32,
        initializer_range=0.2,
    )
    with quietly(), torch.random.fork_rng():
        torch.manual_seed(0)
        transformers.BertModel(config).save_pretrained(bare := root / "bare")
        transformers.BertTokenizer(vocab=vocabulary).save_pretrained(bare)
        save(SentenceTransformer(str(bare), device="cpu"), root / "encoder", lambda _: None)
        save(CrossEncoder(str(bare), num_labels=1, device="cpu"), root / "reranker", lambda _: None)
    with pytest.MonkeyPatch.context() as patch:
        from vicinal.neural import preparing

        usual = preparing.folder_for
        patch.setattr(  # so that the user's cache does not fill with these
            preparing,
            "folder_for",
            lambda files: usual(files) if files.revision else root / "cache" / files.fingerprint,
        )
        yield root


@pytest.fixture
def altered(tiny):
    """Copies a tiny model, and changes its JSON files: a dict is merged in, and a list added."""

    def copy(changes, name="encoder", to="altered"):
        shutil.copytree(tiny / name, to)
        for file, change in changes.items():
            (path := Path(to, file)).parent.mkdir(exist_ok=True)
            old = json.loads(path.read_text()) if path.exists() else type(change)()
            path.write_text(json.dumps(old + change if isinstance(old, list) else old | change))
        return Path(to)

    return copy
