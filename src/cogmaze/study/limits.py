"""Refusing, before any fitting starts, models that some subject's record makes too large."""

from collections.abc import Iterable, Sequence

from cogmaze.data.subject import Subject
from cogmaze.inference.hierarchy import check_prior_size
from cogmaze.models.model import Model


def check_sizes(models: Iterable[Model], subjects: Sequence[Subject], with_priors: bool) -> None:
    """Refuse a model whose biases, with a parameter for each level met, would be too many."""
    for model in (each for each in models if each.agent.biases):
        free: set[str] = set()
        for subject in subjects:
            likelihood = model.likelihood(subject)
            likelihood.check_size(f'{model.name} is too large for "{subject.name}". ')
            if with_priors:
                free.update(likelihood.space.free)
        check_prior_size(model.name, len(free))
