"""Trains a small network with Adam. Kill it whenever you like; the same command resumes it."""

from __future__ import annotations

import argparse

import numpy as np
from numpy.typing import NDArray

import ckpt

Tensor = NDArray[np.float64]
Tensors = dict[str, Tensor]


def loss_and_gradients(weights: Tensors, x: Tensor, y: Tensor) -> tuple[float, Tensors]:
    hidden = np.tanh(x @ weights["hidden"] + weights["bias"])
    miss = hidden @ weights["out"] - y
    back = np.outer(miss, weights["out"]) * (1 - hidden**2)
    return float(miss @ miss / len(y)), {
        "hidden": x.T @ back, "bias": back.sum(axis=0), "out": miss @ hidden}


def train(steps: int, seed: int) -> None:
    rng = np.random.default_rng(seed)
    weights = {"hidden": rng.normal(size=(2, 32)), "bias": np.zeros(32), "out": np.zeros(32)}
    moments: dict[str, tuple[Tensor, Tensor]] = {}  # the first step makes them
    step = 0

    with ckpt.Job("train") as job, open("train.log", "a") as log:
        job.fixed(seed=seed)
        job.protect(lambda: (weights, moments, rng, step))
        job.protect_log("log", log)
        job.resume()
        print("train: from step", step, flush=True)

        while step < steps:
            x = rng.uniform(-2, 2, size=(64, 2))
            loss, gradients = loss_and_gradients(weights, x, np.sin(x[:, 0]) * x[:, 1])
            step += 1
            for name, g in gradients.items():
                mean, square = moments.get(name, (0 * g, 0 * g))
                mean, square = moments[name] = 0.9 * mean + 0.1 * g, 0.99 * square + 0.01 * g**2
                weights[name] = weights[name] - 0.002 * mean / (np.sqrt(square) + 1e-8)
            if step % 100 == 0:
                print(step, loss, file=log)
            job.step(step)

        np.concatenate([tensor.ravel() for tensor in weights.values()]).tofile("train.out")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("steps", type=int, nargs="?", default=500_000)
    parser.add_argument("--seed", type=int, default=1)
    train(**vars(parser.parse_args()))
