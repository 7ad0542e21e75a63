"""Which trials to run, and running them on Ray Tune."""
