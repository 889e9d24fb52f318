import torch
from hypothesis import given
from hypothesis import strategies as st
from planes import camera_for, plane_depth, wall_normal

from rgbd_seg_ros.bench.operators import svd_normals
from rgbd_seg_ros.geometry.normals import fit_normals

SIZE = (12, 16)


@given(yaw=st.floats(-60, 60), pitch=st.floats(-60, 60), distance=st.floats(0.3, 3))
def test_a_plane_gives_its_normal_as_the_papers_svd_does(yaw, pitch, distance):
    camera, normal = camera_for(SIZE, 70, 80), wall_normal(yaw, pitch)
    depth = plane_depth(camera, SIZE, normal, distance)
    cameras = depth.new_tensor([camera.pinhole])
    normals, fitted = fit_normals(depth, cameras)
    assert fitted.all()
    torch.testing.assert_close(normals[0].permute(1, 2, 0), normal.expand(*SIZE, 3))
    assert (svd_normals(depth, cameras) @ normal).abs().min() > 1 - 1e-6


def test_points_on_one_line_fit_no_plane():
    depth = torch.eye(8)[None, None]
    normals, fitted = fit_normals(depth, torch.tensor([[10.0, 10, 4, 4]]))
    assert not fitted.any()
    assert not normals.any()
