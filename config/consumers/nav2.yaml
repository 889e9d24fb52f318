# One file for both sides: the node's params_file, and a section to merge into Nav2's.
/**/segmentation:
  ros__parameters:
    class_groups: "floor = floor, floor mat; person = person; unlabelled = ceiling; obstacle = *"
    max_rate: 10.0

local_costmap:
  local_costmap:
    ros__parameters:
      # Add semantic_layer to your own `plugins` list, after the obstacle or voxel layer and before
      # the inflation layer. A list here would replace yours.
      semantic_layer:
        plugin: semantic_segmentation_layer::SemanticSegmentationLayer
        enabled: true
        observation_sources: camera
        camera:
          segmentation_topic: /segmentation/label
          confidence_topic: /segmentation/confidence
          labels_topic: /segmentation/label_info
          pointcloud_topic: /segmentation/points
          min_obstacle_distance: 0.3
          max_obstacle_distance: 4.0
          tile_map_decay_time: 2.0
          class_types: [free, blocked]
          free:
            classes: [floor]
            base_cost: 0
            # A tile goes to its first point, or to a later one with a higher max_cost. The ceiling
            # comes first and counts as 0, so the floor needs 1 to clear the tile under it.
            max_cost: 1
            mark_confidence: 0
            samples_to_max_cost: 1000000  # Never reached, so the floor's cost stays base_cost.
            dominant_priority: false
          blocked:
            classes: [person, obstacle]
            base_cost: 254
            max_cost: 254
            mark_confidence: 0
            samples_to_max_cost: 0
            dominant_priority: true
