"""`python -m rgbd_seg_ros` is `rgbd-seg`."""

from rgbd_seg_ros.cli.main import main

main()
