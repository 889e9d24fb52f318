# Z-ACN's Table 3, on 13 or 37 classes: DeepLab on VGG-16. The paper gives no number of epochs.
# Its baseline: --set model.convolution=plain
model: {encoder: vgg16, convolution: depth_adapted}
epochs: 100
batch_size: 1
holdout: 0
optimizer: {kind: sgd, learning_rate: 0.0001, momentum: 0.99, weight_decay: 0, schedule: constant}
