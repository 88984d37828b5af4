"""L-BFGS-B ascent in the unit cube, for models with too many parameters to afford a Hessian."""

import numpy as np

from cogmaze.arrays import Floats
from cogmaze.inference.newton import Objective, Summit

HEAT_ITERATIONS = 12
FINAL_ITERATIONS = 60
FINAL_ROUNDS = 4
FINALISTS = 3
GAIN_TOLERANCE = 2e-3


def climb(objective: Objective, starts: Floats) -> Summit:
    """Return the highest point reached. All starts run a short heat; the best go on to the top."""
    climbers = list(zip(starts, objective(starts), strict=True))
    if len(climbers) > FINALISTS:
        climbers = [_ascend(objective, *climber, HEAT_ITERATIONS) for climber in climbers]
    finishers = []
    for point, height in sorted(climbers, key=lambda climber: -climber[1])[:FINALISTS]:
        for _ in range(FINAL_ROUNDS):
            before = height
            point, height = _ascend(objective, point, height, FINAL_ITERATIONS)
            if not height > before + GAIN_TOLERANCE:
                break
        finishers.append(Summit(point, height))
    return max(finishers, key=lambda finisher: finisher.height)


def _ascend(
    objective: Objective, point: Floats, height: float, iterations: int
) -> tuple[Floats, float]:
    from scipy.optimize import Bounds, minimize

    if not np.isfinite(height):
        return point, height
    # Curvatures differ by orders of magnitude, so each axis is scaled by its own.
    steps = np.diag(np.where(point < 0.5, 1e-3, -1e-3))
    near, far = objective(point + np.vstack([steps, 2 * steps])).reshape(2, -1)
    with np.errstate(invalid="ignore"):
        scale = np.sqrt(np.nan_to_num(np.abs(far - 2 * near + height), posinf=0) / 1e-6 + 30)

    def loss_and_gradient(scaled: Floats) -> tuple[float, Floats]:
        here = scaled / scale
        steps = np.where(here < 0.5, 1e-5, -1e-5)
        values = objective(np.vstack([here, here + np.diag(steps / scale)]))
        if not np.isfinite(values).all():
            return 1e3, np.zeros(len(here))  # worse than the start, so the line search backs off
        return height - values[0], (values[0] - values[1:]) / steps

    found = minimize(
        loss_and_gradient,
        point * scale,
        jac=True,
        method="L-BFGS-B",
        bounds=Bounds(0 * scale, scale),
        options={"maxcor": 30, "ftol": 2e-6, "gtol": 2e-3, "maxiter": iterations},
    )
    return (found.x / scale, height - found.fun) if found.fun < 0 else (point, height)
