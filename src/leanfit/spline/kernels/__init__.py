"""The compiled evaluator and moves. `messages` explains the mathematics that the rest builds on."""
