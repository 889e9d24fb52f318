# One file for both nodes. nvblox keeps what the mask covers out of its static map.
/**/segmentation:
  ros__parameters:
    mask_classes: person

/**/nvblox_node:
  ros__parameters:
    use_segmentation: true
    # nvblox stops on its first mask unless this is one of its two human types.
    mapping_type: human_with_static_tsdf
