# Z-ACN's Table 2, on 37 classes: the 65k-parameter ResNet-18. Its baseline:
# --set model.convolution=plain. The paper states the validation share, but no schedule.
model: {encoder: slim_resnet18, convolution: depth_adapted}
epochs: 100
batch_size: 16
holdout: 0.2
optimizer: {kind: adamw, learning_rate: 0.02, weight_decay: 0.02}
augmentation: {zoom: [1.0, 1.3], flip: true}
