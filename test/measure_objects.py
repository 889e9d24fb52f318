"""Measures the tracker through the shipped model.

`python test/measure_objects.py SEED...` takes laps of rendered rooms. Seeds below 100 were used for
tuning. `python test/measure_objects.py FOLDER` takes a recording with poses, such as videos/lounge.
"""

import sys
import time
from collections import Counter, defaultdict
from pathlib import Path

import cv2
import numpy as np
from rooms import lap_pose, random_room, with_sensor_depth

from rgbd_seg_ros import Intrinsics, Pipeline, Segmenter
from rgbd_seg_ros.core.frames import Frame
from rgbd_seg_ros.geometry.poses import pose_from
from rgbd_seg_ros.outputs.objects import Tracker
from rgbd_seg_ros.outputs.objects.kinds import habits_of

LAP, FRAMES = 72, 80


def labelled_lap(room, seed, segmenter):
    """Each frame with its labels, its pose, and each pixel's true object."""
    pipeline, random = Pipeline(segmenter, rotation=0), np.random.default_rng(seed)
    for n in range(FRAMES):
        pose = lap_pose(n / LAP)
        frame, _, truth = room.view(pose, (n + 1) * 250_000_000)
        frame = with_sensor_depth(frame, random)
        yield frame, pipeline(frame).segmentation, pose, truth


def measure(room, lap):
    """A row for each true object, the known objects that are none, and each frame's seconds.

    A track belongs to the true object under most of its pixels. An object's id in a frame is that
    of the track whose IoU with it is over 0.5, as in MOTS (Voigtlaender et al. 2019).
    """
    tracker, under, ids, seconds = Tracker(), defaultdict(Counter), defaultdict(list), []
    for frame, labels, pose, truth in lap:
        start = time.thread_time()
        tracking = tracker(frame, labels, pose)
        seconds.append(time.thread_time() - start)
        instances, truth = tracking.instances[frame.depth > 0], truth[frame.depth > 0]
        areas, sizes = np.bincount(truth), np.bincount(instances)
        pairs = (instances.astype(np.int64) << 8 | truth)[instances > 0]
        for pair, area in zip(*np.unique(pairs, return_counts=True), strict=True):
            id_, index = divmod(int(pair), 256)
            under[id_][index] += area
            if 2 * area > areas[index] + sizes[id_] - area:
                ids[index].append(id_)
    tracks = defaultdict(list)
    for each in tracker.known():
        index = max(under[each.id], key=under[each.id].get, default=-1)
        if (each.kind.name, room.names[index]) != ("books", "bookshelf"):  # Those are true books.
            tracks[index].append(each)
    rows = []
    for index in room.things:
        found = sorted(tracks.pop(index, []), key=lambda each: -under[each.id][index])
        rows.append(
            {
                "name": room.names[index],
                "found": [each.kind.name for each in found],
                "error": np.linalg.norm(found[0].pose[:3, 3] - room.centre(index))
                if found
                else None,
                "ids": dict(Counter(ids[index])),
            }
        )
    return rows, [each.kind.name for found in tracks.values() for each in found], seconds


def report(results):
    rows, false, seconds = ([x for result in results for x in result[n]] for n in range(3))
    errors = np.array([row["error"] for row in rows if row["found"]])
    counts = Counter(min(len(row["found"]), 2) for row in rows)
    print(f"{len(rows)} objects: {counts[1] / len(rows):.1%} found once, {counts[0]} missed,")
    print(f"{counts[2]} found more often, and {len(false)} false ones on walls and floors.")
    print(f"Class right: {np.mean([r['name'] == r['found'][0] for r in rows if r['found']]):.1%}")
    print(f"Centres: median {np.median(errors):.3f} m, {np.mean(errors < 0.15):.1%} within 0.15 m")
    print(f"Changed id: {np.mean([len(row['ids']) > 1 for row in rows if row['ids']]):.1%}")
    print("Median {:.1f} ms, 95% under {:.1f} ms".format(*np.percentile(seconds, (50, 95)) * 1000))


def recording(folder):
    """Each frame and its pose."""
    fx, _, cx, _, fy, cy = np.loadtxt(folder / "intrinsics.txt").ravel()[:6]
    files = (sorted((folder / name).iterdir()) for name in ("rgb", "depth"))
    poses = np.loadtxt(folder / "poses.txt", usecols=range(1, 8))
    for n, (color, depth, pose) in enumerate(zip(*files, poses, strict=True), start=1):
        images = cv2.imread(str(color))[..., ::-1].copy(), cv2.imread(str(depth), -1)
        yield Frame(*images, Intrinsics(fx, fy, cx, cy), stamp=n * 200_000_000), pose_from(pose)


def is_whole(frame, mask):
    """It is clear of the picture's edge, and most of its rim has depth and is not covered."""
    square = np.ones((13, 13), np.uint8)
    rim = (cv2.dilate(np.uint8(mask), square) > 0) & ~mask
    if not rim.any() or rim[[0, -1]].any() or rim[:, [0, -1]].any():
        return False
    own = cv2.erode(np.where(mask & (frame.depth > 0), frame.depth, np.uint16(65535)), square)
    return np.mean(frame.depth[rim] > own[rim] - 100.0) > 0.6


def report_recording(steps):
    """How far furniture moves from where it was first seen whole, by two meanings of whole.

    A clear outline may still hide an object's depth, as when a sofa is seen from one end. So the
    second is that the box has come within 0.2 m of its final length, width and height.
    """
    tracker, paths = Tracker(), defaultdict(list)
    for frame, labels, pose in steps:
        tracking = tracker(frame, labels, pose)
        for each in tracking.objects:
            clear = is_whole(frame, tracking.instances == each.id)
            paths[each.id].append(((pose @ each.pose)[:3, 3], each.size, clear))
    print(dict(Counter(each.kind.name for each in tracker.known()).most_common()))
    for each in tracker.known():
        if len(paths[each.id]) > 2 and habits_of(labels.classes).by_id[each.kind.id].stands:
            centres, sizes, clear = map(np.array, zip(*paths[each.id], strict=True))
            grown = (np.sort(sizes) >= np.sort(each.size) - 0.2).all(axis=1)
            tails = (centres[np.cumsum(whole) > 0] for whole in (clear, grown))
            moves = [np.linalg.norm(t - t[0], axis=1).max() if len(t) else np.nan for t in tails]
            print("{} {}: clear {:.2f} m, grown {:.2f} m".format(each.kind.name, each.id, *moves))


if __name__ == "__main__":
    model = Segmenter()
    if sys.argv[1].isdigit():
        rooms = {seed: random_room(seed) for seed in map(int, sys.argv[1:])}
        report([measure(room, labelled_lap(room, seed, model)) for seed, room in rooms.items()])
    else:
        label, frames = Pipeline(model, rotation=0), recording(Path(sys.argv[1]))
        report_recording((frame, label(frame).segmentation, pose) for frame, pose in frames)
