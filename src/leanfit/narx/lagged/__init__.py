"""The search among models on lagged outputs and inputs."""
