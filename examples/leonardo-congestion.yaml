# A job on 32 nodes beside an aggressor on 32 more, as De Sensi et al. (SC24) ran them on Leonardo.
# Leaves have its 10:9 taper, and each pair of groups its 3.6 Tb/s (both recalled), in 100 Gb/s links.
fabric: dragonfly+:p=20,leaves=4,spines=18,h=6,groups=4,rails=4
model: infiniband
infiniband: { preset: hdr100 }
routing: { algorithm: adaptive }
node: { gpus: 4, rate: 2400Gb/s }
run: { fidelity: flow }
traffic: { hosts: "node[0-63]" }
classes:
  job:
    traffic: { pattern: allreduce, size: 1GiB }
    job: { ranks: 128, placement: interleaved, start: 1ms }
  aggressor:
    traffic: { pattern: paced-incast, size: 128KiB, endless: true }
    collective: { library: mpi }
