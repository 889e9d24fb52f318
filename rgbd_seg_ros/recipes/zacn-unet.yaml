# Z-ACN's Table 1, on 13 classes: U-Net with RGB(D) input. The paper gives no number of epochs.
# RGB: --set model.convolution=plain. RGB-D: that, and --set model.depth_channel=true
model: {encoder: unet, convolution: depth_adapted}
epochs: 100
batch_size: 1
holdout: 0
optimizer: {kind: sgd, learning_rate: 0.0001, momentum: 0.99, weight_decay: 0, schedule: constant}
