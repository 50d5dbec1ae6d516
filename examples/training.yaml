# A training step on 8 nodes of 8 GPUs. Each GPU has an adapter on its own rail, and a faster link
# to the others of its node.
fabric: fattree:ports=16,nodes=8,rails=8
link:
  rate: 400Gb/s
  delay: 100ns
node:
  rate: 450GB/s
traffic:
  pattern: training
motif:
  tensor: 8
  pipeline: 4
  layers: 8
  microbatches: 8
  size: 512KiB
  gradients: 32MiB
  compute: 200us
