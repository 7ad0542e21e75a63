"""`debatewatch train`: the detector, from labelled debates to a model's folder."""
