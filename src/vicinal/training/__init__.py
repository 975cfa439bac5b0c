"""Fine-tuning models on a user's own texts, with sentence-transformers and PyTorch."""

from vicinal.installation import require_extra

require_extra("train", "training")

from vicinal.training.contrastive import train_contrastive  # noqa: E402
from vicinal.training.loop import Schedule  # noqa: E402
from vicinal.training.pairs import train_cross_encoder, train_pairs  # noqa: E402
from vicinal.training.runs import Report  # noqa: E402
from vicinal.training.triplets import mine_triplets, train_triplets  # noqa: E402

__all__ = [
    "Report",
    "Schedule",
    "mine_triplets",
    "train_contrastive",
    "train_cross_encoder",
    "train_pairs",
    "train_triplets",
]
