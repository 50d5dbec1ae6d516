# One midplane of Blue Gene/L as built: urgent short messages cross a torus that is half busy.
fabric: torus:8x8x8
model: bluegene
bluegene:
  preset: as-built
classes:
  bulk:
    traffic:
      load: 0.45
  urgent:
    bluegene:
      priority: high
    traffic:
      size: 16B
      load: 0.002
run:
  warmup: 50us
  duration: 200us
