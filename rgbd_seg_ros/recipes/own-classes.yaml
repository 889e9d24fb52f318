# Teaches a trained model the classes of a bag, from as few as 30 frames.
start: dcanet
batch_size: 6
cached_views: 6
cache_gigabytes: 3
optimizer: {learning_rate: 0.001, weight_decay: 0.01}
loss: {class_balance: 0.25, lovasz: 1.0}
augmentation:
  zoom: [0.8, 1.5]
  roll_degrees: 5
  flip: true
  lighting: 0.5
  sensor_faults: 0.6
  no_depth: 0.12
