"""How a heat map is drawn."""

import pandas as pd
import pytest
from matplotlib.figure import Figure

from cogmaze.tracking.heatmaps import plot_position_density


@pytest.mark.parametrize("y_down", [False, True])
def test_y_runs_as_in_the_tracker_s_picture(y_down):
    rows = pd.DataFrame({"x": [0, 0, 1, 1], "y": [0, 1, 0, 1], "density": [0.1, 0.2, 0.3, 0.4]})
    ax = Figure().add_subplot()
    plot_position_density(rows, ax, y_down=y_down)
    (_, at_0), (_, at_1) = ax.transData.transform([(0, 0), (0, 1)])
    assert (at_1 < at_0) == y_down
