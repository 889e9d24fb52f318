# One file for both nodes. nvblox keeps what the mask covers out of its static map.
/**/segmentation:
  ros__parameters:
    mask_classes: person

/**/nvblox_node:
  ros__parameters:
    use_segmentation: true
