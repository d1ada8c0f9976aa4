"""The training table: its checks, its limits, and what can be seen in it without a fit."""
