"""Models of an animal that changes: by one switch, or among hidden states."""

from collections.abc import Iterator

from cogmaze.errors import join
from cogmaze.report.methods.references import cite
from cogmaze.report.methods.words import define
from cogmaze.study.results.outcomes import Results
from cogmaze.task.schema import Strategies

RESTARTS = {"session": "each session", "trial": "each trial", "never": "each subject"}


def on_switch(results: Results) -> Iterator[str]:
    if results.run["options"].get("switch"):
        yield (
            "To look for a switch, we paired the candidates, each also with itself. Both models "
            "learnt from every route, but the first chose up to a boundary between sessions (or "
            "between blocks of 20 routes, in a record of one session), and the second after it. "
            "Any further parts of the winner could be shared. The likelihood was averaged over the "
            "boundaries, and a switch was reported if it lowered the best single model's BIC by "
            f"{results.run['thresholds']['switch_margin']:g}."
        )


def on_states(results: Results) -> Iterator[str]:
    if not (record := results.run.get("states")):
        return
    task, asked = results.task, results.run["options"]["states"]
    yield (
        f"In models with {define('hidden state')}s (after {cite('Ashwood')}), the animal was in "
        "one state at each route, and that state chose the route. States followed a Markov chain, "
        f"which started afresh with {RESTARTS[task.file.restart_states]}, and all of them learnt "
        "from every route."
    )
    if record["strategies"] and (strategies := task.file.strategies):
        named = [
            f"“{name}” ({f'it {task.in_own_words(each.does)}; ' if each.does else ''}{each.model})"
            for name, each in strategies.models.items()
        ]
        yield f"The states were the strategies {join(named)}."
        if strategies.tied:
            yield "They shared one size of weight, and one probability of staying."
        yield from _on_limits(results, strategies)
    else:
        yield (
            f"The states were {'up to 4' if asked == 'auto' else asked} copies of the winner, each "
            "with its own weights, all other parameters being shared."
        )
    yield (
        f"They were fitted to {'all subjects together' if record['pooled'] else 'each subject'} "
        "from 16 starts, with weak priors, and have Wald intervals. A state's share was the mean "
        "over routes of its probability, given the whole record."
    )
    if not task.assay:
        yield "It was taken up at the first of ten routes in a row at which that was over a half."
    if record["folds"] and not record["strategies"]:
        margin = results.run["thresholds"]["states_margin"]
        yield (
            f"We concluded that there were states only if, over {record['folds']} folds of "
            f"sessions, their held-out log-likelihood was {margin:g} nats above that of each "
            "rival: the winner with any habit or lapse that lowered its AIC, the same with a "
            "trend, and the same with a gradual change of all its weights."
        )
        if asked == "auto":
            yield f"We kept the fewest states that came within {margin:g} nats of the best."
    elif not record["strategies"]:
        yield "They are a description: we did not test whether they were needed."
    if len(tests := results.table("state_tests")):
        columns = [f"“{column}”" for column in tests["column"].unique()]
        yield (
            f"Shares were compared between the levels of {join(columns)} by signed-rank tests "
            f"({cite('Wilcoxon')}), corrected for their number ({cite('Holm')})."
        )


def _on_limits(results: Results, strategies: Strategies) -> Iterator[str]:
    """Say how the task bounds its strategies, so that each keeps its meaning."""
    if strategies.tied:
        return
    limits = []
    for name, strategy in strategies.models.items():
        for weights, sign, side in (
            (strategy.positive, 1, "least"),
            (strategy.negative, -1, "most"),
        ):
            for weight in weights:
                limit = sign * strategy.at_least.get(weight, 0)
                limits.append(f"{weight.removesuffix('_weight')} at {side} {limit:g} in “{name}”")
    if limits:
        yield f"Weights were bounded, with {join(limits)}."
    if strategies.least_stay:
        yield f"The probability of keeping to a strategy was at least {strategies.least_stay:g}."
    if any(strategy.at_least for strategy in strategies.models.values()):
        yield (
            "A strategy whose weight was held at a bound other than 0 was left out, if it gained "
            f"under {results.run['thresholds']['strategy_margin']:g} nats on the same strategy "
            "with the task's reward-blind parts in place of that weight."
        )
