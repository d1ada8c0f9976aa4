"""Fitting and scoring a model of either form, by the prediction-error method."""
