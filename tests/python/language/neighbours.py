"""What `shift` means, in NumPy."""

import numpy as np


def shift(x, n=1, axis=0, fill=np.nan):
    source = np.indices(x.shape, sparse=True)[axis] - n
    return np.where((source >= 0) & (source < x.shape[axis]), np.roll(x, n, axis), fill)
