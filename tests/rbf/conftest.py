import numpy as np
import pytest


@pytest.fixture
def table():
    """A noisy surface in the first two of three inputs."""
    rng = np.random.default_rng(0)
    X = rng.uniform(0, 1, (150, 3))
    return X, np.sin(4 * X[:, 0]) + X[:, 1] ** 2 + rng.normal(0, 0.05, len(X))
