"""The winner with its learning switched off.

An animal that picks at random at each junction does not take every route equally often. `Chance`
then loses, `Fixed` pays for many parameters, and a model that merely has the right map wins.
Only this comparison shows whether the learning rule adds anything to the map.
"""

from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from cogmaze.data.subject import Subject
from cogmaze.engine.model import Setting
from cogmaze.inference.fitting import Fit, Fitter, Request

VALUES_IGNORED = Setting("inverse_temperature", value=0.0, bounds=(0.0, 1.0))


def switch_off_learning(fitter: Fitter, winners: Mapping[Subject, Fit]) -> pd.DataFrame:
    """Refit each winner with values having no say in its choices. Any bias or habit stays."""
    # These models share the winners' names, so they are kept apart from the other fits.
    fitter = Fitter(fitter.runner, fitter.optimizer, fitter.seed)
    requests = [
        Request(subject, replace(fit.model, settings=(*fit.model.settings, VALUES_IGNORED)), fit)
        for subject, fit in winners.items()
    ]
    fitter.fit("Switching learning off", requests)
    return pd.DataFrame(
        {
            "subject": subject.name,
            "model": winner.model.name,
            "n_params": len(fit.free),
            "log_likelihood": fit.log_likelihood,
            "bic": fit.bic,
            "delta_bic": fit.bic - winner.bic,
        }
        for subject, winner in winners.items()
        for fit in fitter.fits(subject)
    )
