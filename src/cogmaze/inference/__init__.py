"""Optimisers, intervals, selection and jobs. A model is seen only through `interface`."""
