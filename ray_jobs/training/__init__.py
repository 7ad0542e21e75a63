"""Makes the models that the monitor runs."""
