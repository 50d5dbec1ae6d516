fabric: torus:3x3
link: {rate: 4xEDR, delay: 20ns}
routing:
  algorithm: adaptive
traffic:
  pattern: tornado
  size: mix:64B@9+4KiB@1
  load: 0.3
run.duration: 10us
