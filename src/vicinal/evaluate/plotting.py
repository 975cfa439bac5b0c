"""Pictures of measurements. Each function gives the content of a file: png, svg or pdf."""

import io
import warnings
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from vicinal.evaluate.classes import Confusion
from vicinal.evaluate.comparing import Trial
from vicinal.installation import require_extra

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MARKERS = "osD^vP*X<>"
_MOST_NAMED = 60  # classes
_MOST_COUNTED = 30
_CHINESE_FONTS = ("Noto Sans CJK SC", "PingFang SC", "Microsoft YaHei", "WenQuanYi Zen Hei")


def plot_trials(trials: Sequence[Trial], k: int, recall: float | None, kind: str = "png") -> bytes:
    panels: dict[str, Callable[[Trial], float]] = {
        f"Recall of the {k} nearest": lambda trial: trial.assessment.neighbor_recall,
        "Stress": lambda trial: trial.assessment.stress,
        "Seconds to fit and map": lambda trial: trial.seconds,
    }
    figure, sizes = _figure(12, 3.8), sorted({trial.dimensions for trial in trials})
    for number, (title, value_of) in enumerate(panels.items()):
        axes = figure.add_subplot(1, len(panels), number + 1, title=title, xlabel="Dimensions")
        for method, marker in zip(dict.fromkeys(t.method for t in trials), _MARKERS, strict=False):
            own = [trial for trial in trials if trial.method == method]
            values = [max(value_of(trial), 1e-9) for trial in own]
            axes.plot([trial.dimensions for trial in own], values, marker=marker, label=method)
        axes.set(xscale="log", yscale="log" if number else "linear")
        axes.set_xticks(sizes, list(map(str, sizes)))
        axes.minorticks_off()
        axes.grid(alpha=0.3)
        axes.spines[["top", "right"]].set_visible(False)
    first = figure.axes[0]
    first.set_ylim(0, 1.02)
    if recall:
        first.axhline(recall, color="grey", linestyle=":")
    figure.legend(*first.get_legend_handles_labels(), loc="outside right center", frameon=False)
    return _content(figure, kind)


def plot_confusion(found: Confusion, kind: str = "png") -> bytes:
    """Classes are numbered too, as in the table, since no font may have their names' letters."""
    size, counts = len(found.classes), found.counts
    side = min(3 + 0.3 * size, 14)
    axes = (figure := _figure(side + 2.5, side)).subplots()
    shares = counts / counts.sum(axis=1, keepdims=True).clip(1)
    picture = axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    title = f"Accuracy {found.accuracy:.3f}, macro-F1 {found.macro_f1:.3f}"
    axes.set(title=title, xlabel="Predicted", ylabel="True")
    if size <= _MOST_NAMED:
        from matplotlib.font_manager import get_font_names

        fonts = ["DejaVu Sans", *(font for font in _CHINESE_FONTS if font in get_font_names())]
        names = ["".join(filter(str.isprintable, str(each.label)))[:30] for each in found.classes]
        labels = [f"{name}  {number}" for number, name in enumerate(names, 1)]
        axes.set_yticks(range(size), labels, parse_math=False, family=fonts, size=9)
        axes.set_xticks(range(size), [str(number + 1) for number in range(size)], size=9)
    for row, column in np.argwhere(counts).tolist() if size <= _MOST_COUNTED else ():
        colour = "white" if shares[row, column] > 0.5 else "black"
        axes.text(
            column, row, str(counts[row, column]), ha="center", va="center", color=colour, size=8
        )
    figure.colorbar(picture, label="Share of the true class", shrink=0.6)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        return _content(figure, kind)


def _figure(width: float, height: float) -> "Figure":
    require_extra("plot", "drawing a plot")
    from matplotlib.figure import Figure

    return Figure((width, height), 100, layout="constrained")


def _content(figure: "Figure", kind: str) -> bytes:
    figure.savefig(content := io.BytesIO(), format=kind, bbox_inches="tight")
    return content.getvalue()
