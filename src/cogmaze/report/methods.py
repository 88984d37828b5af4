"""A methods paragraph that is true of one run."""

import re
from collections.abc import Iterator
from typing import Any

from cogmaze.errors import join, listing
from cogmaze.report.states import on_methods
from cogmaze.report.wording import exactly
from cogmaze.study.options import SHARES
from cogmaze.study.results.outcomes import Outcome, Recovery, Results

CITATION = (
    "“Capturing Optimal and Suboptimal behavior Of Agents Via Structure Learning Of Their "
    "Internal Model” (bioRxiv, doi:10.1101/2024.09.30.615767)"
)
EPISODES = {
    "return": "An episode ended on return to the session's first {stop} after visiting another.",
    "route": "Each route was an episode of its own.",
    "reward": "An episode ended with each reward.",
    "session": "Each session was one episode.",
    "trial": "Each trial was an episode, and being put at its start was no choice.",
}
TIMING = {
    "durations": "Durations were taken as logged.",
    "departures": "Durations ran from each departure to the next arrival.",
    "arrivals": "Durations ran from arrival to arrival, and so include dwell time.",
    "none": "No times were logged, so each edge was given a duration of 1.",
}
SEARCHED = {
    "all": "added, dropped and swapped parts on each view, screening them by score tests",
    "maps": "swapped the rule and its view",
    "paper terms": "swapped the rule, and added or dropped terms",
}
OPTIMIZERS = {
    "default": "a quasi-random scatter followed by local ascent from several starts",
    "sade": "self-adaptive differential evolution (pygmo)",
}


def describe_methods(results: Results | None, recoveries: list[Recovery]) -> list[str]:
    """Return paragraphs on the data, the models, the fitting, the checks and any recovery."""
    first = results or recoveries[0]
    version = first.run["package_version"]
    opening = f"We used cogmaze {version}, which implements the method of {CITATION}."
    paragraphs = [[opening, *(_on_data(results) if results else ())], _on_models(first)]
    if results:
        paragraphs += [list(_on_fitting(results)), list(_on_checks(results))]
    paragraphs += [[_on_recovery(each)] for each in recoveries]
    return [" ".join(sentences) for sentences in paragraphs]


def _on_models(outcome: Outcome) -> list[str]:
    """Define each rule and part that was fitted, with its parameters and its source."""
    meanings = outcome.meanings
    models = outcome.fits["model"] if isinstance(outcome, Results) else outcome.run["models"]
    said = [
        "A model was a map, the set of places at which the animal decides, and a sum of parts. "
        "Each part kept a value for each option, and choices followed a softmax of their weighted "
        "sum."
    ]
    for term in meanings.terms_in(models):
        if term.kind in ("rule", "part") and term.name != "None":
            source = f" ({term.source})" * bool(term.source)
            own = [f"{p.name} ({p.meaning})" for p in meanings.parameters_of(term.name)]
            has = f" Its parameters were {join(own)}." * (term.kind == "rule" and len(own) > 1)
            said.append(
                f"The {term.kind} “{term.name}”{source} was defined as follows. {term.meaning}{has}"
            )
    return said


def _on_data(results: Results) -> Iterator[str]:
    counts = [results.run["subjects"][name] for name in results.animals]
    scored, irregular = (
        sum(c[key] for c in counts) for key in ("scored_routes", "irregular_pieces")
    )
    lost = "missed trials" if results.task.is_one_step else "irregular pieces"
    yield (
        f"The {'simulated ' * results.run['simulated']}records of {len(counts)} "
        f"subject{'s' * (len(counts) > 1)} in the task “{results.task.name}” were cut into "
        f"{scored:,} routes; {irregular:,} {lost} were neither scored nor learnt from."
    )
    if (unit := results.run.get("reward_unit", 1)) != 1:
        yield f"All rewards were divided by {exactly(unit)}."
    yield EPISODES[results.task.episode].format(stop=results.meanings.stop)
    timings = dict.fromkeys(c["timing"] for c in counts)
    for timing in timings:
        yield TIMING[timing].replace(".", " for some subjects." if len(timings) > 1 else ".")


def _on_fitting(results: Results) -> Iterator[str]:
    fits, options = results.fits, results.run["options"]
    search = results.run.get("search", {})
    if "models" in results.run:
        yield f"The candidates were {listing(results.run['models'], 24)}."
    if search.get("parts"):
        kinds = dict.fromkeys(re.split("[@:]", part)[0] for part in search["parts"])
        yield (
            "From these, a stepwise search for each subject changed the places of decision one at "
            f"a time, and {SEARCHED[search['space']]} ({join(list(kinds))})."
        )
    whom = (
        "all the subjects together, each learning alone,"
        if options.get("pooled")
        else "each subject"
    )
    yield f"Each was fitted to {whom} by maximum likelihood, {_how(results)}."
    # A model with no parts has no parameters.
    if len(held := results.parameters):
        held = held.query("parameter == 'inverse_temperature' and fixed").merge(fits)
        held = held.drop_duplicates(["rule", "estimate"])
    if temperatures := [f"{exactly(row.estimate)} in {row.rule}" for row in held.itertuples()]:
        yield f"The softmax's inverse temperature, where not fitted, was {join(temperatures)}."
    if options["holdout"]:
        yield (
            f"Only the first {1 - options['holdout']:.0%} of each subject's sessions (rounded up) "
            "were used to fit and select; learning then went on through the rest with parameters "
            "frozen, to measure the loss in prediction."
        )
    if search.get("space") in ("all", "maps") and not options["paper"]:
        limits = results.run["thresholds"]
        yield (
            "To prefer the plainer model in a near tie, the search added "
            f"{limits['part_charge']:g} to BIC for each further part, and "
            f"{limits['place_charge']:g} for each place by which the map differed from a named one."
        )
    yield (
        "Models were ranked by BIC, with the number of routes as the sample size, and set against "
        f"baselines that do not learn ({join(list(results.baselines['model'].unique()))})."
    )


def _how(outcome: Outcome) -> str:
    options = outcome.run["options"]
    changes = [f"{name} fixed at {exactly(value)}" for name, value in options["fixed"].items()]
    changes += [f"{name} free" for name in options["free"]]
    changes += [
        f"{name} within {exactly(a)} to {exactly(b)}" for name, (a, b) in options["bounds"].items()
    ]
    by_task = [
        f"{name} {'at ' + exactly(given) if isinstance(given, float) else 'free'}"
        for name, given in outcome.task.file.parameters.items()
    ]
    return (
        f"using {OPTIMIZERS[options['optimizer']]} (seed {outcome.run['seed']})"
        + (f", the task having {join(by_task)}" if by_task else "")
        + (f", with {join(changes)}" if changes else "")
    )


def _on_checks(results: Results) -> Iterator[str]:
    findings, counts = results.findings, results.run["counts"]
    if len(results.claims):
        limits = results.run["thresholds"]
        yield (
            "Each claim about an animal was tested by setting the best model that held it against "
            "the best that denied it, each side having had its own search. It was called clear if "
            f"one led by {limits['claim_lead']:g} in BIC, and its lead in log-likelihood, less any "
            f"extra parameters, was {limits['claim_z']:g} standard errors, taken over blocks of "
            "routes (after Vuong, 1989, doi:10.2307/1912557)."
        )
    if findings["reward_matters"].notna().any() and len(results.claims):
        yield (
            f"For reward, a lead of {limits['reward_lead']:g} in BIC over the best reward-blind "
            "model, with habits and biases of its own, was enough."
        )
    if findings["above_chance"].notna().any():
        yield (
            "Improvement was judged in the expected reward of the routes taken, against that of "
            "routes taken at random, early and late under each reward rule."
        )
    yield from _on_change(results.run["options"])
    yield from on_methods(results)
    yield from _on_prediction(results.run["options"])
    yield "Intervals are 95% profile-likelihood intervals, and assume that the model is right."
    if len(results.claims) and not any(map(results.run["options"].get, ("paper", "quick"))):
        yield (
            "The winner's were widened to take in those under any habit, lapse or trend that "
            "lowered the AIC."
        )
    if len(results.predictive):
        yield (
            f"Each winner was run freely {counts['runs']} times or more through its subject's "
            "sessions."
        )
    if results.regression["slope"].notna().any():
        yield (
            "Route duration was regressed on policy entropy by least squares with Newey-West "
            "errors, with and without route indicators and the logarithm of the route's position."
        )
    if len(results.population):
        yield (
            "Model frequencies come from random-effects Bayesian model selection on -BIC/2, each "
            "candidate counting at its best with any other parts."
        )
    if len(results.group_tests):
        yield from _on_groups(results)


def _on_groups(results: Results) -> Iterator[str]:
    options, tests, groups = results.run["options"], results.group_tests, results.table("groups")
    covariates, strata = options.get("covariate", []), options["strata"]
    within = f" within {join(strata)}" * bool(strata)
    how = f"{tests['permutations'].iloc[0]:,} permutations"
    rest = (
        f"with Holm's correction over all {len(tests)} tests, and intervals from "
        f"{results.run['counts']['bootstraps']:,} bootstrap samples."
    )
    if "explained_by" not in tests:
        column = options["group"][0]
        yield f"Groups ({column}) were compared by {how} of the labels{within}, {rest}"
        return
    effects = " crossed with ".join(options["group"])
    effects = join(list(filter(None, [effects, *covariates])))
    yield (
        f"The effects of {effects} were tested over the same stretch of training in a linear "
        f"model, by {how} of residuals{within} (Freedman and Lane, 1983), on ranks and on "
        f"winsorised values too if it had further terms, taking the larger p, {rest}"
    )
    if groups["parameters_compared"].all():
        yield (
            f"Parameters were those of {groups['common_model'].iloc[0]}, chosen on the evidence "
            "pooled over subjects, blind to group. The levels of a bias made one test. A "
            f"difference had to keep p < {results.run['thresholds']['survival_p']:g}, and half "
            "its size, with lapses (single or in bursts), a trend or a further habit added, and "
            "with estimates on a bound set to the median."
        )


def _on_change(options: dict[str, Any]) -> Iterator[str]:
    vary = options.get("vary", {})
    if varied := [f"{name} by {column}" for name, column in vary.items() if name != SHARES]:
        yield (
            f"Some parameters had one value for each level of a column ({join(varied)}), while "
            "learnt values carried on. Levels were compared by Wilcoxon's signed-rank test, with "
            "Hodges-Lehmann intervals, and by pooling the subjects' signed likelihood-ratio "
            "statistics; the larger p was taken, with Holm's correction."
        )
        # Earlier versions, which had no baselines, tried no other account.
        if "baseline" in options:
            yield "A change had to hold with lapses, a trend or a further habit allowed for too."
    if options.get("switch"):
        yield (
            "For a switch, two models both learnt from every route, the first choosing up to a "
            "boundary between sessions and the second after it, with any background shared; the "
            "likelihood was averaged over the boundaries, and set by BIC against the best single "
            "model's."
        )


def _on_prediction(options: dict[str, Any]) -> Iterator[str]:
    if folds := options.get("folds"):
        nested = " The whole selection was also repeated within each fold." * options["nested"]
        yield (
            f"For cross-validation, sessions (or blocks of 20 routes) were dealt into {folds} "
            "folds; a model learnt through all the data, was fitted to the other folds' choices, "
            f"and was scored on each fold's.{nested}"
        )
    if options.get("ceiling"):
        yield (
            "A network of gated recurrent units was trained on the same folds, for all subjects "
            "together, and stopped early by routes kept back from the training folds."
        )
    if options.get("hierarchical"):
        yield (
            "The leading models were also fitted by hierarchical Bayesian inference (Piray and "
            "colleagues, 2019, doi:10.1371/journal.pcbi.1007043), blind to group"
            f"{'; groups were compared on those estimates' * bool(options['group'])}."
        )


def _on_recovery(recovery: Recovery) -> str:
    run = recovery.run
    source = f"fitted to {recovery.subject}" if recovery.subject else "at its default parameters"
    assumed = join([f"{name} = {exactly(value)}" for name, value in run["assume"].items()])
    return (
        f"For model recovery, {run['simulations']} subjects of {run['sessions']} sessions and "
        f"{run['routes']:,} routes were simulated from each of {len(run['models'])} models "
        f"{source}{f' (but {assumed})' if assumed else ''}, and every model was fitted to each, "
        f"{_how(recovery)}. Parameter recovery used as many again, with parameters drawn around "
        "those values."
        + (f" {len(run['failures'])} jobs failed and were left out." if run["failures"] else "")
    )
