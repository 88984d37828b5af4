"""Draw a figure for a paper from saved results, with the figure functions on one's own axes.

python examples/paper_figure.py RESULTS rat1 figure.png
"""

import sys

from matplotlib.figure import Figure

import cogmaze

folder, subject, path = sys.argv[1:]
results = cogmaze.load_results(folder)
figure = Figure((12.5, 3.8), layout="constrained")
maze, scores, curve = figure.subplots(1, 3, width_ratios=(0.85, 0.85, 1.2))
cogmaze.plot_maze(results.task, results.ranking(subject)["representation"].iloc[0], ax=maze)
cogmaze.plot_bic(results, subject, ax=scores)
cogmaze.plot_success(results, subject, ax=curve)
figure.savefig(path, dpi=110)
