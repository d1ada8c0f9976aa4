"""Plants and hand-built dynamic models, and slow, obvious simulators."""

import numpy as np
from scipy.signal import lfilter

from leanfit import DynamicModel, Network, StateSpaceModel
from leanfit.narx.data.record import Record


def lagging(seed, n, start=0.0, delay=1):
    """Input and output of a stable first-order nonlinear plant."""
    u = np.repeat(np.random.default_rng(seed).uniform(-1, 1, n // 5), 5)
    y = np.full(n, start)
    for t in range(delay, n):
        y[t] = 0.8 * y[t - 1] + 0.4 * np.tanh(2 * u[t - delay])
    return u, y


def two_outputs(seed, n, sigma=0.05):
    """White input, and two noisy outputs of the same two lags in series."""
    rng = np.random.default_rng(seed)
    first = lfilter([0, 0.5], [1, -0.7], u := rng.normal(size=n))
    y = np.c_[first, 10 * lfilter([0, 0.4], [1, -0.8], first) + 3]
    return u, y + rng.normal(0, sigma, (n, 2)) * [1, 10]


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


def hidden(input_lags=((0, 2), (), (3,)), outputs=2, channels=(0, 1, 0), **fields):
    rng, states, count = np.random.default_rng(outputs), 3, len(set(channels))
    rows, terms = states + outputs, states + sum(map(len, input_lags))
    return StateSpaceModel(
        linear=rng.uniform(-0.5, 0.5, (rows, terms)),
        bias=rng.normal(0, 0.2, rows),
        input_lags=input_lags,
        origins=rng.normal(size=len(input_lags)),
        directions=rng.normal(0, 0.5, (count, terms)),
        effects=rng.normal(0, 0.3, (rows, count)),
        units=rng.normal(size=(len(channels), 3)),
        channels=channels,
        variances=rng.uniform(0.05, 0.2, rows),
        **fields,
    )


HIDDEN = {
    "two outputs": hidden(),
    "one of each": hidden(((0,),), outputs=1),
    "linear states": hidden(channels=()),
    "saturating states": hidden(limits=((None, 0.2), (-0.3, None))),
}


def record_of(y, u, reach, recordings=1):
    """A record of outputs and inputs, each given as rows, cut into equal recordings."""
    y, u = np.atleast_2d(y, u)
    ages = np.arange(y.shape[1]) % (y.shape[1] // recordings)
    return Record.of(np.vstack([y, u]), len(y), ages, reach)


def drive(model, n=40):
    """Random inputs, and outputs that the model did not make."""
    rng = np.random.default_rng(1)
    u, y = rng.normal(size=(n, model.inputs)), rng.normal(size=(n, model.outputs))
    return u, y.squeeze() if isinstance(model, DynamicModel) else y.clip(*model.bounds.T).squeeze()


def slow_run(model, u, y_start):
    y = list(y_start)
    for t in range(len(y), len(u)):
        x = [y[t - lag] for lag in model.output_lags]
        x += [u[t - lag, i] for i, lags in enumerate(model.input_lags) for lag in lags]
        y.append(np.clip(model.linear @ x + model.network([x])[0], *model.limits))
    return np.array(y)


def slow_states(model, u, y_start):
    """The free run after a textbook extended Kalman filter, whose slopes are finite differences."""
    n, y = model.states, list(np.reshape(y_start, (len(y_start), model.outputs)))
    x, covariance, (floors, ceilings) = np.zeros(n), np.eye(n), model.bounds.T

    def advance(x, t):
        v = np.r_[x, [u[t - lag, i] - model.origins[i] for i, lag in model.lags.terms]]
        w = np.zeros(len(model.directions))
        for channel, (weight, scale, shift) in zip(model.channels, model.units, strict=True):
            w[channel] += weight * np.tanh(scale * model.directions[channel] @ v + shift)
        return model.linear @ v + model.bias + model.effects @ w

    for t in range(model.lags.memory, len(u)):
        mean = advance(x, t)
        if t < len(y_start):
            slopes = np.array([advance(x + d, t) - advance(x - d, t) for d in 1e-5 * np.eye(n)]).T
            joint = slopes @ covariance @ slopes.T / 4e-10 + np.diag(model.variances)
            gain = joint[:, n:] @ np.linalg.inv(joint[n:, n:])
            mean, covariance = mean + gain @ (y[t] - mean[n:]), (joint - gain @ joint[n:])[:n, :n]
        else:
            y.append(mean[n:].clip(floors, ceilings))
        x = mean[:n]
    return np.squeeze(y)
