"""A methods paragraph that is true of one run."""

from collections.abc import Iterator

from cogmaze.analysis.predictive import N_RUNS
from cogmaze.errors import listing
from cogmaze.inference.comparison import N_RESAMPLES
from cogmaze.inference.groups import N_BOOTSTRAPS
from cogmaze.inference.robustness import MAX_REFITTED, SHORTLISTED_MAPS
from cogmaze.report.overview import on_search
from cogmaze.report.results import Outcome, Recovery, Results
from cogmaze.report.verdict import VARIANT_WORDS, join

CITATION = (
    "“Capturing Optimal and Suboptimal behavior Of Agents Via Structure Learning Of Their "
    "Internal Model” (bioRxiv, doi:10.1101/2024.09.30.615767)"
)
EPISODES = {
    "return": "An episode ended on return to the session's first feeder after visiting another.",
    "route": "Each route was an episode of its own.",
    "reward": "An episode ended with each reward.",
    "session": "Each session was one episode.",
}
TIMING = {
    "durations": "Durations were taken as logged.",
    "departures": "Durations ran from each departure to the next arrival.",
    "arrivals": "Durations ran from arrival to arrival, and so include dwell time.",
    "none": "No times were logged, so each edge was given a duration of 1.",
}
OPTIMIZERS = {
    "default": "a quasi-random scatter followed by local ascent from several starts",
    "sade": "self-adaptive differential evolution (pygmo)",
}


def describe_methods(results: Results | None, recoveries: list[Recovery]) -> str:
    run = (results or recoveries[0]).run
    opening = (
        f"We used cogmaze {run['package_version']}, which implements the method of {CITATION}."
    )
    sentences = [*_on_data(results), *_on_fitting(results), *_on_checks(results)] if results else []
    return " ".join([opening, *sentences, *map(_on_recovery, recoveries)])


def _on_data(results: Results) -> Iterator[str]:
    counts = [results.run["subjects"][name] for name in results.subjects]
    scored, irregular = (
        sum(c[key] for c in counts) for key in ("scored_routes", "irregular_pieces")
    )
    yield (
        f"The {'simulated ' * results.run['simulated']}records of {len(counts)} "
        f"subject{'s' * (len(counts) > 1)} in the task “{results.task.name}” were cut into "
        f"{scored:,} routes; {irregular:,} irregular pieces were neither scored nor learnt from."
    )
    yield EPISODES[results.task.episode]
    timings = dict.fromkeys(c["timing"] for c in counts)
    for timing in timings:
        yield TIMING[timing].replace(".", " for some subjects." if len(timings) > 1 else ".")


def _on_fitting(results: Results) -> Iterator[str]:
    fits, options = results.fits, results.run["options"]
    if "search" in results.run:
        yield f"We searched over places of decision with the rules {join(results.run['rules'])}."
        yield from on_search(results)
    else:
        yield f"The candidates were {listing(fits['model'].unique(), 24)}."
    yield f"Each was fitted to each subject by maximum likelihood, {_how(results)}."
    held = results.parameters.query("parameter == 'inverse_temperature' and fixed").merge(fits)
    held = held.drop_duplicates(["rule", "estimate"])
    if temperatures := [f"{row.estimate:g} in {row.rule}" for row in held.itertuples()]:
        yield f"The softmax's inverse temperature, where not fitted, was {join(temperatures)}."
    if options["holdout"]:
        yield (
            f"Only the first {1 - options['holdout']:.0%} of each subject's sessions (rounded up) "
            "were used to fit and select; learning then went on through the rest with parameters "
            "frozen, to measure the loss in prediction."
        )
    yield (
        "Models were ranked by BIC, with the number of routes as the sample size, and set against "
        f"baselines that do not learn ({join(list(results.baselines['model'].unique()))})."
    )


def _how(outcome: Outcome) -> str:
    options = outcome.run["options"]
    changes = [f"{name} fixed at {value:g}" for name, value in options["fixed"].items()]
    changes += [f"{name} free" for name in options["free"]]
    changes += [f"{name} within {a:g} to {b:g}" for name, (a, b) in options["bounds"].items()]
    by_task = [
        f"{name} {'at ' + format(given, 'g') if isinstance(given, float) else 'free'}"
        for name, given in outcome.task.file.parameters.items()
    ]
    return (
        f"using {OPTIMIZERS[options['optimizer']]} (seed {outcome.run['seed']})"
        + (f", the task having {join(by_task)}" if by_task else "")
        + (f", with {join(changes)}" if changes else "")
    )


def _on_checks(results: Results) -> Iterator[str]:
    if results.fits["support"].notna().any():
        yield (
            f"Support is the share of {N_RESAMPLES:,} resamples of the sessions, parameters fixed, "
            "in which a model won."
        )
    yield "Intervals are 95% profile-likelihood intervals."
    variants = [VARIANT_WORDS[name] for name in results.robustness["variant"].unique()[1:]]
    yield f"Selection was repeated {join([words[0].lower() + words[1:] for words in variants])}."
    if len(variants) > 1 and results.fits.groupby("subject").size().max() > MAX_REFITTED:
        yield f"Those refits covered each subject's {SHORTLISTED_MAPS} leading representations."
    if len(results.predictive):
        yield f"Each best model was run freely {N_RUNS} times through its subject's sessions."
    if results.regression["slope"].notna().any():
        yield (
            "Route duration was regressed on policy entropy by least squares with Newey-West "
            "errors, with and without route indicators and the logarithm of the route's position."
        )
    if len(results.population):
        yield (
            "Model frequencies come from random-effects Bayesian model selection on -BIC/2, among "
            f"the {(results.population['kind'] == 'model').sum()} models fitted to every subject."
        )
    if len(results.group_tests):
        strata = results.run["options"]["strata"]
        yield (
            f"Groups ({results.run['options']['group']}) were compared by "
            f"{results.group_tests['permutations'].iloc[0]:,} "
            f"permutations of the labels{' within ' + join(strata) if strata else ''}, with Holm's "
            f"correction over all {len(results.group_tests)} tests, and intervals from "
            f"{N_BOOTSTRAPS:,} bootstrap samples."
        )


def _on_recovery(recovery: Recovery) -> str:
    run = recovery.run
    source = f"fitted to {recovery.subject}" if recovery.subject else "at its default parameters"
    assumed = join([f"{name} = {value:g}" for name, value in run["assume"].items()])
    return (
        f"For model recovery, {run['simulations']} subjects of {run['sessions']} sessions and "
        f"{run['routes']:,} routes were simulated from each of {len(run['models'])} models "
        f"{source}{f' (but {assumed})' if assumed else ''}, and every model was fitted to each, "
        f"{_how(recovery)}. Parameter recovery used as many again, with parameters drawn around "
        "those values."
        + (f" {len(run['failures'])} jobs failed and were left out." if run["failures"] else "")
    )
