"""The command that says what models' names mean."""

from typing import TYPE_CHECKING, Annotated

import typer

import cogmaze
from cogmaze.cli import options as o
from cogmaze.cli.printing import print_table, say
from cogmaze.cli.reading import TaskOption

if TYPE_CHECKING:
    from cogmaze.models.description import Describer
    from cogmaze.models.glossary import Term
    from cogmaze.models.states.catalogue import AnyModel


def models(
    names: Annotated[
        o.Names, typer.Argument(metavar="[NAME]...", help="Explain these models alone.")
    ] = None,
    task: TaskOption = "tmaze",
    rule: o.Rules = None,
) -> None:
    """List the maps, rules, parts and features, or say what a model's name means."""
    from cogmaze.models.description import Describer
    from cogmaze.models.glossary import tabulate_glossary
    from cogmaze.models.states.catalogue import find_models, has_states

    catalogue = cogmaze.Options(rules=rule or ()).catalogue(cogmaze.load_task(task))
    meanings = Describer(catalogue.task, tabulate_glossary(catalogue.library))
    for name in names or ():
        for model in find_models(catalogue, [name]) if has_states(name) else catalogue.models(name):
            _explain(model, meanings)
    if not names:
        _list_all(meanings)


def _list_all(meanings: "Describer") -> None:
    from cogmaze.task.numbers import built_in_numbers

    say("A model's name is Map[@view][:cue].Rule[+part[@view]]..., as in Paths@2.Q+habit@1.")
    typer.secho(f"\nMaps of {meanings.task.name}: where the animal decides", bold=True)
    for name in meanings.task.maps:
        say(f"{name}: {meanings.map(name)}.", "  ")
    for kind, heading in (
        ("rule", "Rules: how it learns"),
        ("part", "Other parts"),
        ("feature", "Features, after @: which options a part tells apart"),
    ):
        typer.secho(f"\n{heading}", bold=True)
        for name in (term.name for term in meanings.terms if term.kind == kind):
            if kind == "feature":
                _define(meanings.feature(name))
                continue
            _define(meanings.part(name))
            for term in meanings.parameters_of(name):
                unit = f" [{term.unit}]" if term.unit else ""
                say(f"{term.name}: {term.meaning}{unit}", " " * 6)
    typer.secho("\nNumbers, after slope@; or a column of your data", bold=True)
    for name in built_in_numbers(meanings.task):
        _define(meanings.number(name))


def _explain(model: "AnyModel", meanings: "Describer") -> None:
    typer.secho(model.name, bold=True)
    say(meanings.model(model.name), "  ")
    for term in meanings.terms_in([model.name]):
        _define(term)
    rows = []
    for name, each in model.parameters.items():
        term = meanings.parameter(model.name, name)
        bounds = f"fixed at {each.default:g}" if each.fixed else f"{each.low:g} to {each.high:g}"
        rows.append((name, bounds, term.unit, term.meaning))
    if rows:
        print_table(("parameter", "values", "unit", "meaning"), rows, left=range(4))


def _define(term: "Term") -> None:
    source = f" Source: {term.source}." if term.source else ""
    say(
        f"{'@' if term.kind in ('feature', 'number') else ''}{term.name}: {term.meaning}{source}",
        "  ",
    )
