# The node's parameters, at their defaults. Copy this file, edit it, and pass it as params_file.
/**/segmentation:
  ros__parameters:
    # auto finds the one camera under the node's namespace. Among several, name a driver
    # (realsense, orbbec, azure_kinect, kinect_v2, kinect_v1, openni2, oak, zed, zed_5_0, gazebo,
    # sim) or give the start of its topic names, such as /camera/left.
    camera: auto

    # A shipped model's name, or the path of a model file.
    model: dcanet
    # fast, balanced or fine: finer edges and small objects cost time.
    detail: balanced
    # auto, cpu, cuda or cuda:N.
    device: auto
    # CPU threads for the model; 0 lets it choose. Lower it to leave cores for the robot.
    threads: 0
    # Keep labels from flickering where the picture stands still. false labels each frame alone.
    steady: true

    # Most seconds between the stamps of paired colour and depth. For streams that are not
    # synchronised, it must be at least half the time between frames.
    max_time_offset: 0.02
    # Depth in another frame than colour is registered by the node. Set this for a
    # driver that registers depth but keeps the depth camera's frame id.
    assume_registered: false
    # For registering depth where /tf_static lacks the cameras: "x y z qx qy qz qw", the pose of
    # depth's optical frame in colour's, in metres.
    depth_to_color: ""

    # The next four may change while the node runs.
    # Pixels that are less likely than this, from 0 to 1, are unlabelled (255).
    confidence_threshold: 0.0
    # Classes to merge, as in "floor = floor, floor mat; person = person; obstacle = *".
    class_groups: ""
    # The classes or groups that ~/mask covers, as in "chair, sofa". Empty is person.
    mask_classes: ""
    # Most frames a second to label; 0 is no limit.
    max_rate: 0.0

    # false leaves configuring and activating to a lifecycle manager.
    autostart: true
