"""What LSI learns from square grey pictures, such as Fashion-MNIST's, and what it keeps of them.

Usage: python examples/lsi_on_images.py PICTURES.npy FOLDER
"""

import math
import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from vicinal.mapping import LSI
from vicinal.neighbors import FilterRefine, Flat

SHOWN, RANKS = 10, (15, 50, 250)


def draw(rows: dict[str, np.ndarray], path: Path, **colours) -> None:
    """A labelled strip of pictures for each row."""
    figure = Figure((8, 0.72 * len(rows)), 90, layout="constrained")
    for axes, (label, strip) in zip(
        figure.subplots(len(rows), squeeze=False)[:, 0], rows.items(), strict=True
    ):
        side = math.isqrt(strip.shape[1])
        axes.imshow(np.hstack(strip.reshape(-1, side, side)), **colours)
        axes.set(xticks=[], yticks=[], frame_on=False)
        axes.set_ylabel(label, rotation=0, ha="right", va="center")
    figure.savefig(path)


everything, folder = np.load(sys.argv[1]).astype(np.float32), Path(sys.argv[2])
unseen, pictures = np.split(everything.reshape(len(everything), -1), [SHOWN])
lsi, grey = LSI(max(RANKS)).fit(pictures), {"cmap": "gray_r", "vmin": 0, "vmax": 255}

singular = {
    f"{first + 1} to {first + SHOWN}": lsi.components_[first:][:SHOWN] for first in (0, 10, 240)
}
draw(singular, folder / "singular-images.png", cmap="RdBu", vmin=-0.12, vmax=0.12)

figure = Figure((8, 2.4), 90, layout="constrained")
(values, kept), ranks = figure.subplots(1, 2), np.arange(max(RANKS)) + 1
shares = np.cumsum(lsi.singular_values_**2) / np.square(pictures, dtype=float).sum()
values.semilogy(ranks, lsi.singular_values_)
values.set(title="Singular value", xlabel="Rank")
kept.plot(ranks, shares)
kept.set(title="Share of the squared pixels that is kept", xlabel="Rank")
figure.savefig(folder / "spectrum.png")

coordinates = lsi.transform(unseen)
rebuilt = {f"rank {k}": coordinates[:, :k] @ lsi.components_[:k] for k in RANKS}
draw(rebuilt | {"original": unseen}, folder / "reconstructions.png", **grey)

mapped, query = lsi.transform(pictures), 1
nearest = {
    f"rank {k}": Flat.build(mapped[:, :k]).search(coordinates[query, :k], SHOWN - 1).ids
    for k in RANKS
}
nearest["exact"] = FilterRefine.build(pictures, lsi).search(unseen[query], SHOWN - 1).ids
strips = {label: np.vstack([unseen[query], pictures[ids]]) for label, ids in nearest.items()}
draw(strips, folder / "nearest-images.png", **grey)
for k in RANKS:
    right = np.isin(nearest[f"rank {k}"], nearest["exact"]).sum()
    print(f"rank {k}: keeps {shares[k - 1]:.1%}, and {right} of the {SHOWN - 1} nearest")
