"""`vicinal reduce`."""

import io
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from vicinal.cli import reports
from vicinal.cli.options import AsJson, Plot, Seed, expanded
from vicinal.cli.outputs import check_new, check_plot, write_plot
from vicinal.cli.tables import reads_tables
from vicinal.cli.terminal import counted, progress, say
from vicinal.errors import InputError, number, one_of, positive
from vicinal.readers import Options

if TYPE_CHECKING:
    from vicinal.cli.objects import Mappable
    from vicinal.evaluate.comparing import Trial

MOST_DIMENSIONS = 10_000

app = typer.Typer()


@app.command()
@reads_tables
def reduce(
    path: Annotated[
        Path,
        Argument(
            metavar="SOURCE",
            callback=expanded,
            help="A .npy or .npz matrix, a .txt list of strings, an image folder or a collection.",
        ),
    ],
    output: Annotated[
        Path | None,
        Argument(metavar="[OUTPUT]", help="A new .npy file; or .npz, with the ids too."),
    ] = None,
    method: Annotated[
        list[str] | None,
        Option(
            metavar="M",
            help="lsi, gaussian, sparse, sign, selection, pivots, sparsemap, "
            "contractive-sparsemap, fastmap or metricmap; or several, to compare.",
        ),
    ] = None,
    dimensions: Annotated[
        list[str] | None, Option("--dimensions", "-d", metavar="N", help="Or several, to compare.")
    ] = None,
    metric: Annotated[
        str | None,
        Option(
            metavar="D",
            help="euclidean, manhattan, chebyshev, l3 and so on, levenshtein or jaccard.",
        ),
    ] = None,
    compare: Annotated[
        bool,
        Option("--compare", help="Measure what each costs. OUTPUT gets the smallest that will do."),
    ] = False,
    recall: Annotated[float, Option(metavar="R", help="The share of the nearest to keep.")] = 0.9,
    k: Annotated[int, Option("-k", metavar="N", min=1, help="How many nearest count.")] = 10,
    plot: Plot = None,
    save: Annotated[
        Path | None, Option(metavar="FILE", help="A new file for the fitted mapping.")
    ] = None,
    array: Annotated[str | None, Option(metavar="NAME", help="Which of an .npz file's.")] = None,
    side: Annotated[
        int | None, Option(metavar="PIXELS", min=1, max=512, help="Scale images to this square.")
    ] = None,
    seed: Seed = 0,
    *,
    options: Options,
    as_json: AsJson = False,
) -> int:
    """Map objects to short vectors, or compare the ways to.

    Example: vicinal reduce vectors.npy short.npy --compare --recall 0.95
    """
    from vicinal.cli.objects import read_source
    from vicinal.evaluate import comparing

    methods = [one_of("--method", name.lower(), comparing.METHODS) for name in _listed(method)]
    sizes = sorted(set(map(_size, _listed(dimensions))))
    if not compare and (not (output or save) or plot or len(methods) > 1 or len(sizes) > 1):
        raise InputError("give OUTPUT or --save, with one method and one size, or else --compare")
    check_new(output, ".npy", ".npz")
    check_new(save)
    check_plot(plot)
    if save and any(save.resolve() == other.resolve() for other in (output, plot) if other):
        raise InputError(f"{save} cannot hold two things; give --save another file")
    wants_vectors = any(name in comparing.LINEAR for name in methods)
    source = read_source(path, metric, wants_vectors, options, array, side)
    say(f"Mapping {source.description}, under {source.distance}.")
    usual = comparing.usual_methods(source.distance)
    if compare:
        best = _compare(
            source,
            methods or usual,
            sizes,
            k,
            number("--recall", recall, 0, 1),
            plot,
            seed,
            as_json,
        )
        if not best:
            return int(bool(output or save))
        methods, sizes = [best.method], [best.dimensions]
    if output or save:
        name = methods[0] if methods else "lsi" if "lsi" in usual else "pivots"
        _write(source, name, sizes[0] if sizes else source.usual_size(), seed, output, save)
    return 0


def _compare(
    source: "Mappable",
    methods: list[str],
    sizes: list[int],
    k: int,
    recall: float,
    plot: Path | None,
    seed: int,
    as_json: bool,
) -> "Trial | None":
    from vicinal.evaluate import Yardstick, compare, smallest
    from vicinal.evaluate.plotting import plot_trials

    sizes, trials = sizes or source.usual_sizes(), []
    with progress("Comparing") as on_progress:
        yardstick = Yardstick(source.objects, source.distance, k=k, seed=seed)
        for trial in compare(yardstick, methods, sizes, seed):
            trials.append(trial)
            on_progress(len(trials), len(methods) * len(sizes))
    if not trials:
        raise InputError("there are fewer coordinates than that to select")
    reports.show_trials(trials, best := smallest(trials, recall), yardstick.k, recall, as_json)
    write_plot(plot, "reduce", partial(plot_trials, trials, yardstick.k, recall))
    return best


def _write(
    source: "Mappable", method: str, size: int, seed: int, output: Path | None, save: Path | None
) -> None:
    import numpy as np

    from vicinal.evaluate.comparing import mapping_for
    from vicinal.store.folders import replace_file

    mapping, content = mapping_for(method, size, source.distance, seed), io.BytesIO()
    objects = source.distance.collect("objects", source.objects)
    vectors = mapping.fitted_to(objects).astype(np.float32)
    if output:
        if output.suffix.lower() == ".npz":
            np.savez(content, vectors=vectors, ids=np.array(source.ids or range(len(vectors))))
        else:
            np.save(content, vectors)
        replace_file(output, [content.getbuffer()])
        delta = mapping.mapped_distance(source.distance)
        say(
            f"Wrote {counted(len(vectors), 'vector')} of {size}, by {method}, to {output}. "
            f"Compare them by {delta}."
        )
    if save:
        mapping.save(save)
        say(f"Saved the {type(mapping).__name__} as {save}.")


def _listed(given: list[str] | None) -> list[str]:
    parts = (part for each in given or () for part in each.replace(",", " ").split())
    return list(dict.fromkeys(parts))


def _size(given: str) -> int:
    size = positive("--dimensions", int(given) if given.isdecimal() and len(given) < 20 else given)
    return int(number("--dimensions", size, 1, MOST_DIMENSIONS))
