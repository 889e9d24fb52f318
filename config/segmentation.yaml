# The node's parameters, at their defaults. Copy this file, edit it, and pass it as params_file.
/**/segmentation:
  ros__parameters:
    # auto finds the one camera under the node's namespace. Among several, name a driver
    # (realsense, azure_kinect, kinect_v2, kinect_v1, openni2, sim) or give the start of its
    # topic names, such as /camera/left.
    camera: auto

    # A shipped model's name, or the path of a model file.
    model: dcanet
    # fast, balanced or fine: finer edges and small objects cost time.
    detail: balanced
    # auto, cpu, cuda or cuda:N.
    device: auto
    # CPU threads for the model; 0 lets it choose. Lower it to leave cores for the robot.
    threads: 0

    # Most seconds between the stamps of paired colour and depth. For streams that are not
    # synchronised, it must be at least half the time between frames.
    max_time_offset: 0.02
    # Depth in another frame than colour is taken as unregistered, and left out. Set this for a
    # driver that registers depth but keeps the depth camera's frame id.
    assume_registered: false

    # false leaves configuring and activating to a lifecycle manager.
    autostart: true
