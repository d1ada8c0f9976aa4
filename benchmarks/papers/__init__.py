"""Reproduces the papers of Pittman and of Hatanaka, Kondo and Uosaki."""
