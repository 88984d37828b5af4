"""From fits to a result: the pipeline, its tables, every judgement, and the result folder."""
