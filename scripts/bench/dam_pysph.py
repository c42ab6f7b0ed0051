"""The `dam` workload in PySPH, run by dam.py in an environment that has PySPH.

The particles, the kernel (Wendland C2, h = 1.5 spacings) and so the neighbours are episim's. The
scheme is PySPH's own weakly compressible one at its cheapest: one pass over the neighbours a step,
no density diffusion and a fixed step. Prints the particles, steps and seconds as JSON.
"""

import json
import sys
import time
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pysph.base.kernels import WendlandQuintic
from pysph.base.utils import get_particle_array_wcsph
from pysph.solver.application import Application
from pysph.sph.integrator import PECIntegrator
from pysph.sph.scheme import WCSPHScheme

RESOLUTION, STEPS = int(sys.argv[1]), int(sys.argv[2])
DEPTH, DENSITY, GRAVITY = 0.5, 1000.0, 9.81
SPACING = DEPTH / RESOLUTION
SMOOTHING = 1.5 * SPACING
SOUND = 20 * (GRAVITY * DEPTH) ** 0.5
LAYERS = 3
WARM_UP_STEPS = 1


def particles(name: str, sites: NDArray[np.int64]) -> Any:
    x, y, z = (sites + 0.5) * SPACING
    return get_particle_array_wcsph(
        name=name, x=x, y=y, z=z, h=SMOOTHING, m=DENSITY * SPACING**3, rho=DENSITY
    )


class Dam(Application):  # type: ignore[misc]
    stamps: list[float]

    def create_particles(self) -> list[Any]:
        length, width, height = 6 * RESOLUTION, 2 * RESOLUTION, 2 * RESOLUTION
        water = np.mgrid[:width, :width, :RESOLUTION].reshape(3, -1)
        tank = np.mgrid[-LAYERS : length + LAYERS, -LAYERS : width + LAYERS, -LAYERS:height]
        x, y, z = tank
        walls = tank[:, (x < 0) | (x >= length) | (y < 0) | (y >= width) | (z < 0)]
        return [particles("fluid", water), particles("walls", walls)]

    def create_scheme(self) -> Any:
        return WCSPHScheme(
            ["fluid"],
            ["walls"],
            dim=3,
            rho0=DENSITY,
            c0=SOUND,
            h0=SMOOTHING,
            hdx=1.5,
            gz=-GRAVITY,
            alpha=0.02,
            hg_correction=True,
        )

    def configure_scheme(self) -> None:
        self.stamps = []
        self.scheme.configure_solver(
            kernel=WendlandQuintic(dim=3),
            integrator_cls=PECIntegrator,
            dt=0.25 * SMOOTHING / (1.1 * SOUND),
            tf=1.0,
        )

    def post_step(self, _solver: Any) -> None:
        self.stamps.append(time.perf_counter())


def main() -> None:
    dam = Dam()
    steps = str(WARM_UP_STEPS + STEPS)
    dam.run(["--openmp", "--disable-output", "--quiet", "--max-steps", steps, *sys.argv[3:]])
    figures = {
        "particles": dam.particles[0].get_number_of_particles(),
        "steps": len(dam.stamps) - WARM_UP_STEPS,
        "simulate_seconds": dam.stamps[-1] - dam.stamps[WARM_UP_STEPS - 1],
    }
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
