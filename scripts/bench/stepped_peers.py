"""The `stepped` workload as one would write it in NumPy or JAX, with all replicas in one array.

    python3 stepped_peers.py numpy|jax REPLICAS PROCESSES

prints the seconds that it took, without start-up or compiling, and the final size's mean and sd.
Each day's mean and sd are kept, but no quantiles.
"""

import importlib
import multiprocessing
import sys
import time
from typing import Any

import numpy as np

AGES, GROUP, DAYS, STEPS_A_DAY = 16, 625_000, 200, 4
DT = 1 / STEPS_A_DAY
WEIGHTS = 0.03 * (0.5 + 2.5 * np.eye(AGES)) / GROUP
ONSET, RECOVERY = -np.expm1(-0.25 * DT), -np.expm1(-0.125 * DT)


def initial_state(replicas: int) -> Any:
    state = np.zeros((4, replicas, AGES), dtype=np.int64)
    state[2, :, 4] = 10
    state[0] = GROUP - state[2]
    return state


def numpy_final_sizes(replicas: int, seed: int) -> Any:
    random = np.random.default_rng(seed)
    state = initial_state(replicas)
    s, e, i, r = state
    moments = []
    for _ in range(DAYS):
        for _ in range(STEPS_A_DAY):
            infected = random.binomial(s, -np.expm1(-DT * (i @ WEIGHTS)))
            onset, recovered = random.binomial(e, ONSET), random.binomial(i, RECOVERY)
            s -= infected
            e += infected - onset
            i += onset - recovered
            r += recovered
        moments.append((state.mean(axis=1), state.std(axis=1)))
    return r.sum(axis=1)


def with_numpy(replicas: int, processes: int) -> tuple[float, Any]:
    with multiprocessing.Pool(processes) as pool:
        started = time.perf_counter()
        parts = pool.starmap(
            numpy_final_sizes, [(replicas // processes, seed) for seed in range(processes)]
        )
        return time.perf_counter() - started, np.concatenate(parts)


def with_jax(replicas: int) -> tuple[float, Any]:
    jax = importlib.import_module("jax")
    jax.config.update("jax_enable_x64", True)
    jnp = jax.numpy

    def step(state: Any, key: Any) -> tuple[Any, None]:
        infection = -jnp.expm1(-DT * (state[2] @ WEIGHTS))
        chances = jnp.stack(jnp.broadcast_arrays(infection, ONSET, RECOVERY))
        moved = jax.random.binomial(key, state[:3], chances)
        return state.at[:3].add(-moved).at[1:].add(moved), None

    def day(state: Any, keys: Any) -> tuple[Any, Any]:
        state, _ = jax.lax.scan(step, state, keys)
        return state, (state.mean(axis=1), state.std(axis=1))

    inputs = (
        jnp.asarray(initial_state(replicas), dtype=float),
        jax.random.split(jax.random.key(1), (DAYS, STEPS_A_DAY)),
    )
    simulate = jax.jit(lambda state, keys: jax.lax.scan(day, state, keys)).lower(*inputs).compile()
    started = time.perf_counter()
    state, _ = jax.block_until_ready(simulate(*inputs))
    return time.perf_counter() - started, np.asarray(state[3].sum(axis=1))


def main() -> None:
    library, replicas, processes = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
    seconds, sizes = with_jax(replicas) if library == "jax" else with_numpy(replicas, processes)
    print(seconds, sizes.mean(), sizes.std())


if __name__ == "__main__":
    main()
