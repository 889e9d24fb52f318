# The node's parameters, at their defaults. Copy this file, edit it, and pass it as params_file.
/**/segmentation:
  ros__parameters:
    # The model: dcanet, zacn, dcanet-vitb, or the path of a model file or ONNX export.
    model: dcanet

    # How finely to label: fast, balanced or fine.
    detail: balanced

    # Where the model runs: auto, cpu, cuda or cuda:N.
    device: auto

    # The most CPU threads that the model may use. With 0, it chooses.
    threads: 0

    # Move the borders of labels onto the edges of colour and depth.
    edges: true

    # Take the label floor from what depth shows to stand above the floor.
    floor: true

    # The camera: auto, a driver's name, or the start of the camera's topic names.
    camera: auto

    # The most seconds between the stamps of paired colour and depth, from 0 to 1. With auto, it
    # follows the rates of the two streams.
    max_time_offset: auto

    # The depth value of one metre, such as 1000 for millimetres, 5000 for TUM RGB-D or 1 for
    # metres. sunrgbd reads SUN RGB-D's rotated bits. With auto, 16-bit messages hold millimetres
    # and float messages hold metres.
    depth_scale: auto

    # Use depth as it is, even if its frame id is not the colour image's.
    assume_registered: false

    # The pose of depth's optical frame in colour's, as 'x y z qx qy qz qw' in metres. It takes the
    # place of that link in TF.
    depth_to_color: ""

    # The axes of the frame that the images name: optical (z forward), body (x forward, as in
    # Gazebo), or auto.
    image_axes: auto

    # The robot's upright frame in TF. It tells how the camera is mounted.
    base_frame: base_link

    # The TF frame of the objects. Empty is map, or else odom, or else the camera's.
    target_frame: ""

    # The degrees by which the picture must be turned clockwise to be upright: 0, 90, 180 or 270.
    # With auto, TF tells, or else the first frames do. Outputs are never turned.
    rotation: auto

    # Keep labels from flickering between frames. With false, each frame stands alone.
    steady: true

    # Pixels that are less likely than this are unlabelled. It may change while the node runs.
    confidence_threshold: 0.0

    # Classes to merge, as in 'floor = floor, floor mat; obstacle = *'. It may change while the node
    # runs.
    class_groups: ""

    # What the mask covers, as in 'chair, sofa'. Empty is person. It may change while the node runs.
    mask_classes: ""

    # The most frames to label in a second. 0 is no limit. It may change while the node runs.
    max_rate: 0.0

    # Configure and activate at once. With false, a lifecycle manager must do that.
    autostart: true
