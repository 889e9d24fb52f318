"""Each parser, fed one damaged input. It may give a sound result or refuse, and nothing else."""

import json
import struct
from functools import cache
from types import SimpleNamespace

import numpy as np
import torch
from fuzz.mutations import NUMBERS, damaged_bytes, damaged_json, damaged_text
from safetensors.torch import load, save
from tiny import CLASSES, block_frame, tiny_model
from transports import compressed_depth, picture_file, zstd_transport

from rgbd_seg_ros.annotation.class_list import read_class_list
from rgbd_seg_ros.inference.runtimes.pytorch import plain_runtime
from rgbd_seg_ros.messages.images import color_from_message, depth_from_message
from rgbd_seg_ros.models.config import FusionConfig, ModelConfig
from rgbd_seg_ros.models.model_file import HEADER, checksum, load_model, save_model
from rgbd_seg_ros.outputs.label_filter import LabelFilter
from rgbd_seg_ros.replay.image_layout import read_layout
from rgbd_seg_ros.system.zstd import zstd
from rgbd_seg_ros.training.recipe import RECIPES, load_recipe

FRAME = block_frame(0, (12, 16))
DEPTH = FRAME.depth * (np.arange(16) % 5 > 0) + np.eye(12, 16, dtype="u2")
DEPTHS = [
    *(
        compressed_depth(d, codec)
        for d in (DEPTH, DEPTH / np.float32(1e3))
        for codec in ("png", "")
    ),
    ("16UC1; tiff compressed", picture_file(DEPTH, "tiff")),
    zstd_transport(DEPTH, "16UC1"),
    zstd_transport(DEPTH, "16UC1", zstd.compress),
]
COLORS = [
    *(("rgb8; x compressed bgr8", picture_file(FRAME.color, x)) for x in ("jpg", "png", "tiff")),
    ("bayer_rggb8; png compressed", picture_file(FRAME.labels)),
    zstd_transport(FRAME.color, "rgb8"),
]
ENCODINGS = ["rgb8", "bgra8", "mono8", "yuyv", "bayer_rggb8", "bayer_gbrg16", "16UC1", "32FC1"]
CLASS_LISTS = [
    (".txt", "# Mine\ncup\n- box\nzone 1\n"),
    (".txt", "0 background\n1: cup #ff8000\n2. box (1, 2, 3)\n"),
    (".txt", "# label:color_rgb:parts:actions\nbackground:0,0,0::\ncup:255,128,0::\n"),
    (".csv", 'Title\nid,name,color\n1,cup,#ff8000\n2,"box, big",1 2 3\n'),
    (".csv", "1;cup;255;128;0\n2;box;1;2;3\n"),
    (".yaml", "classes:\n  - {id: 1, name: cup, color: #ff8000}\n  - 2: &a box\n"),
    (".json", '{"cup": [255, 128, 0], "box": "#010203"}'),
]


def _decode_color(message):
    color = color_from_message(message)
    assert (color.dtype, color.shape[2:]) == (np.uint8, (3,))
    return color


def _decode_depth(message):
    depth = depth_from_message(message)
    assert (depth.dtype.name, depth.ndim) in (("uint16", 2), ("float32", 2))
    return depth


def _damaged_message(random, format_, data):
    format_ = random.choice(DEPTHS + COLORS)[0] if random.random() < 0.1 else format_
    return SimpleNamespace(format=format_, data=damaged_bytes(random, data))


def compressed_color(random, _):
    _decode_color(_damaged_message(random, *random.choice(COLORS)))


def compressed_depths(random, _):
    _decode_depth(_damaged_message(random, *random.choice(DEPTHS)))


def rvl(random, _):
    _decode_depth(_damaged_message(random, *compressed_depth(DEPTH, "rvl")))


def raw_image(random, _):
    height, width = (random.choice([*range(5), abs(random.choice(NUMBERS))]) for _ in range(2))
    step = width * random.randint(1, 4) + random.choice([0, 0, 1, 7])
    size = min(height * step + random.choice([0, 0, 0, 1]), 2**20)
    encoding = random.choice(ENCODINGS)
    message = SimpleNamespace(
        height=height,
        width=width,
        step=step,
        encoding=encoding,
        is_bigendian=random.randrange(3),
        data=random.randbytes(size),
    )
    decode = _decode_depth if encoding.endswith("C1") else _decode_color
    assert decode(message).shape[:2] == (height, width)


def image_folder(random, folder):
    for name in ("rgb/1.5", "depth/1.51", "rgb/2.0", "a_color", "a_depth"):
        name = damaged_text(random, name).encode()[:80].decode(errors="ignore").replace("\0", "")
        path = folder.joinpath(*(part for part in f"{name}.png".split("/") if part.strip(".")))
        if not any(parent.is_file() for parent in path.parents):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()
    pairs = read_layout(folder, None, 0.02).pairs
    assert len({pair.name for pair in pairs}) == len(pairs)


def class_list(random, folder):
    suffix, text = random.choice(CLASS_LISTS)
    (path := folder / f"classes{suffix}").write_text(damaged_text(random, text), "utf-8")
    assert len(read_class_list(path).table({})) > 1


def class_groups(random, _):
    groups = damaged_text(random, "warm = red; unlabelled = green; rest = *")
    assert len(LabelFilter(CLASSES, groups, 0, damaged_text(random, "")).classes) > 0


def recipe(random, folder):
    text = random.choice(sorted(RECIPES.glob("*.yaml"))).read_text()
    (path := folder / "recipe.yaml").write_text(damaged_text(random, text), "utf-8")
    assert load_recipe(str(path)).batch_size > 0


@cache
def _model_files(folder):
    with_vit = ModelConfig(fusion=FusionConfig(), low_rank=1, merged_outputs=5)
    paths = [folder / "slim.safetensors", folder / "vit.safetensors"]
    save_model(tiny_model(), paths[0])
    save_model(tiny_model(with_vit), paths[1])
    return [path.read_bytes() for path in paths]


def model_file(random, folder):
    """Mostly with the right checksum, which would otherwise hide all that comes after it."""
    data = random.choice(_model_files(folder.parent))
    end = 8 + struct.unpack_from("<Q", data)[0]
    header, tensors = json.loads(json.loads(data[8:end])["__metadata__"][HEADER]), load(data)
    if (part := random.randrange(5)) == 0:
        data = damaged_bytes(random, data[:end]) + data[end:]
    elif part == 1:
        name = random.choice(["merge.owners", "ranges/x", *random.sample(sorted(tensors), 2)])
        old = tensors.get(name, torch.ones(3))
        tensors[name] = random.choice([old.bool(), old[None], old * 0 - 7, old + 300, old.cfloat()])
        data = save(tensors, {HEADER: json.dumps(header | {"checksum": checksum(tensors)})})
    else:
        data = save(tensors, {HEADER: damaged_json(random, header)})
    (path := folder / "model.safetensors").write_bytes(data)
    model = load_model(path)
    assert plain_runtime(model, (3, 4))(FRAME).shape[2] == len(model.classes)
    assert model.network.temperature > 0


PARSERS = {
    parser.__name__: parser
    for parser in (
        compressed_color,
        compressed_depths,
        rvl,
        raw_image,
        image_folder,
        class_list,
        class_groups,
        recipe,
        model_file,
    )
}
