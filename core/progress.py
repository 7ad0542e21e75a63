"""Progress bars, which stay quiet unless standard error is a terminal."""

import functools

from tqdm import tqdm

progress_bar = functools.partial(tqdm, disable=None)
