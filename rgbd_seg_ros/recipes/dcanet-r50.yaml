# DCANet on two ResNet-50s, with its paper's NYUDv2 schedule. For SUN RGB-D: --set epochs=200
model:
  encoder: resnet50
  decoder: deeplabv3plus
  fusion: {color_attention: edca, depth_attention: dca, dca_kernel: 9, difference: true}
epochs: 500
batch_size: 8
holdout: 0
square: true
optimizer: {kind: sgd, learning_rate: 0.008, momentum: 0.9, weight_decay: 0.0001, schedule: poly}
loss: {auxiliary: 0.4}
augmentation: {zoom: [0.5, 2.0], flip: true}
