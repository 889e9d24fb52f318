"""Regions of touching pixels of one label, as runs along the rows."""

import numpy as np

from rgbd_seg_ros.system.jit import Array, kernel

ROW, START, STOP, REGION = range(4)


@kernel()
def _root(runs: Array, n: int) -> int:
    while runs[n, REGION] != n:
        runs[n, REGION] = runs[runs[n, REGION], REGION]
        n = runs[n, REGION]
    return n


@kernel()
def find_runs(labels: Array) -> Array:
    """Each run's row, columns and region. A region is named by the index of its first run."""
    height, width = labels.shape
    runs = np.empty((height + (labels[:, 1:] != labels[:, :-1]).sum(), 4), np.int32)
    count = above = 0
    for row in range(height):
        line, first, start = labels[row], count, 0
        while start < width:
            stop = start + 1
            while stop < width and line[np.uint64(stop)] == line[start]:
                stop += 1
            runs[count] = row, start, stop, count
            while above < first and runs[above, START] < stop:
                if labels[row - 1, runs[above, START]] == line[start]:
                    own, other = _root(runs, count), _root(runs, above)
                    runs[max(own, other), REGION] = min(own, other)
                if runs[above, STOP] > stop:  # It touches the next run too.
                    break
                above += 1
            count, start = count + 1, stop
        above = first
    for run in runs:
        run[REGION] = runs[run[REGION], REGION]  # A parent comes earlier, so it names its root.
    return runs
