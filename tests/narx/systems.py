"""Plants and hand-built dynamic models, and a slow, obvious simulator."""

import numpy as np

from leanfit import DynamicModel, Network


def lagging(seed, n, start=0.0, delay=1):
    """Input and output of a stable first-order nonlinear plant."""
    u = np.repeat(np.random.default_rng(seed).uniform(-1, 1, n // 5), 5)
    y = np.full(n, start)
    for t in range(delay, n):
        y[t] = 0.8 * y[t - 1] + 0.4 * np.tanh(2 * u[t - delay])
    return u, y


def noisy(y, sigma, seed=0):
    return y + np.random.default_rng(seed).normal(0, sigma, len(y))


def rms(values):
    return np.sqrt(np.mean(np.square(values)))


def model(output_lags=(1, 3), input_lags=((0, 2), (), (4,)), size=3, **fields):
    rng = np.random.default_rng(size)
    terms = len(output_lags) + sum(map(len, input_lags))
    centers, widths = rng.normal(size=(size, terms)), rng.uniform(1, 3, (size, terms))
    widths[:, -1] = 1e100
    domain = [[-2] * terms, [2] * terms]
    network = Network(centers, widths, rng.normal(size=size), 0.1, domain)
    return DynamicModel(network, rng.uniform(-0.4, 0.4, terms), output_lags, input_lags, **fields)


MODELS = {
    "three inputs": model(),
    "one input": model((1, 2), ((1, 2),)),
    "linear": model(size=0),
    "no feedback": model((), ((0, 1),)),
    "static": model((), ((0,), (0,))),
    "saturating": model(floor=-0.5, ceiling=0.2),
}


def drive(model, n=40):
    """Random inputs, and outputs that the model did not make."""
    rng = np.random.default_rng(1)
    return rng.normal(size=(n, model.inputs)), rng.normal(size=n)


def slow_run(model, u, y_start):
    y = list(y_start)
    for t in range(len(y), len(u)):
        x = [y[t - lag] for lag in model.output_lags]
        x += [u[t - lag, i] for i, lags in enumerate(model.input_lags) for lag in lags]
        y.append(np.clip(model.linear @ x + model.network([x])[0], *model.limits))
    return np.array(y)
