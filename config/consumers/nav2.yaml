# One file for both sides: the node's params_file, and a section to merge into Nav2's.
/**/segmentation:
  ros__parameters:
    class_groups: "floor = floor, floor mat; person = person; unlabelled = ceiling; obstacle = *"
    max_rate: 10.0

local_costmap:
  local_costmap:
    ros__parameters:
      plugins: [semantic_layer, inflation_layer]
      inflation_layer:
        plugin: nav2_costmap_2d::InflationLayer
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
            max_cost: 0
            mark_confidence: 0
            samples_to_max_cost: 0
            dominant_priority: false
          blocked:
            classes: [person, obstacle]
            base_cost: 254
            max_cost: 254
            mark_confidence: 0
            samples_to_max_cost: 0
            dominant_priority: true
