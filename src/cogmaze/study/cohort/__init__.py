"""What may be said of many subjects: common models, groups, conditions and priors."""
