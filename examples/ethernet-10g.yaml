# A baseline for InfiniBand's latency: ping-pong through one store-and-forward 10 Gb/s switch.
fabric: switch:2
model: roce
link:
  rate: 10Gb/s
switch:
  forwarding: store-and-forward
  delay: 2us # assumed
host:
  delay: 3.5us # assumed: the driver and adapter of that time, at each end
packet:
  mtu: 1KiB # the most that RoCE puts in a frame of 1,500 B
traffic:
  pattern: ping-pong
  size: 64B
