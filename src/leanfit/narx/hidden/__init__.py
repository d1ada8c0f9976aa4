"""The search among models with hidden states."""
