"""Words, figures and the page, from a result's tables alone."""
