# Two jobs share a tree with four hosts for each uplink, and background traffic fills the other hosts.
fabric: fattree:hosts=64,down=8x8,up=2
job:
  placement: spread
classes:
  training:
    traffic: { pattern: allreduce, size: 1MiB }
    job: { ranks: 16 }
  transpose:
    traffic: { pattern: alltoall, size: 64KiB }
    job: { ranks: 16, start: 50us }
  background:
    traffic: { pattern: uniform, load: 0.05 }
