"""From tables of visits or trials to each subject's routes and episodes."""
