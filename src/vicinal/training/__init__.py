"""Fine-tuning models on a user's own texts, with sentence-transformers and PyTorch."""

from typing import TYPE_CHECKING

from vicinal.lazy import lazy_names

if TYPE_CHECKING:
    from vicinal.training.contrastive import train_contrastive
    from vicinal.training.loop import Schedule
    from vicinal.training.pairs import train_cross_encoder, train_pairs
    from vicinal.training.runs import Report
    from vicinal.training.triplets import mine_triplets, train_triplets

__all__ = [
    "Report",
    "Schedule",
    "mine_triplets",
    "train_contrastive",
    "train_cross_encoder",
    "train_pairs",
    "train_triplets",
]

__getattr__ = lazy_names(
    __name__,
    {
        "Report": "runs",
        "Schedule": "loop",
        "mine_triplets": "triplets",
        "train_contrastive": "contrastive",
        "train_cross_encoder": "pairs",
        "train_pairs": "pairs",
        "train_triplets": "triplets",
    },
    extra="train",
)
