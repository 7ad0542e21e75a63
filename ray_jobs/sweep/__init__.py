"""The paper's experiment, on Ray Tune. `run.py` is the way in."""
