"""Records, transcript readers, corpus loaders and the analysis steps, as plain code."""

import os

# Both libraries report to their makers by default, and read these only when first imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
