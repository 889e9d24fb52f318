# DCANet on a frozen DINOv2 ViT-S, from cached features: minutes on a CPU.
model:
  encoder: vits
  fusion: {color_attention: edca, depth_attention: dca}
epochs: 16
batch_size: 8
cached_views: 3
optimizer: {learning_rate: 0.004, weight_decay: 0.05}
loss: {class_balance: 0.25, lovasz: 1.0}
augmentation:
  zoom: [0.9, 1.4]
  roll_degrees: 5
  flip: true
  lighting: 0.4
  sensor_faults: 0.6
  no_depth: 0.12
