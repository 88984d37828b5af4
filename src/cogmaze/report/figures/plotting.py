"""What makes a drawing function public: checked arguments, and a docstring that lists them."""

import inspect
from collections.abc import Callable

from cogmaze.arguments import Function, checked

ARGUMENTS = {
    "results": "From `fit`, `search` or `load_results`.",
    "recovery": "From `recover` or `load_results`.",
    "task": "A task, or a built-in one's name.",
    "representation": 'A map\'s name, such as ``"Turns"``.',
    "subject": "A subject's name.",
    "freely": "Draw the model's own runs, rather than its predictions.",
    "feeder": "Where the routes start.",
    "measure": 'Such as ``"success rate"``, or in an assay a column of `trials`.',
    "parameter": "A parameter's name.",
    "rule": "A rule with its terms, as in the column `learner` of the table `recovered`.",
    "inverse": "Ask which model was simulated, given the one that won.",
    "ax": "Matplotlib axes to draw on; by default, new ones.",
}


def public(example: str, *first: str) -> Callable[[Function], Function]:
    """Return a decorator that documents a public plot's arguments, and adds an example.

    `example` has the arguments of a call, and `first` any lines that must come before it.
    """

    def publish(plot: Function) -> Function:
        names = inspect.signature(plot).parameters
        lines = *first, f"ax = cogmaze.{plot.__name__}({example})"
        sections = [
            inspect.getdoc(plot) or "",
            "Parameters\n----------\n" + "\n".join(f"{n}\n    {ARGUMENTS[n]}" for n in names),
            "Returns\n-------\nAxes\n    Those that it drew on.",
            "Examples\n--------\n" + "\n".join(f">>> {line}" for line in lines),
        ]
        plot.__doc__ = "\n\n".join(sections)
        return checked(plot)

    return publish
