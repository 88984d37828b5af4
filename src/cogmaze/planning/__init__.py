"""Planning a study: the chance that `fit` would find a stated difference."""
