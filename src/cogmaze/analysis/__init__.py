"""What a fitted model says about an animal: entropy, patterns, regression, prediction."""
