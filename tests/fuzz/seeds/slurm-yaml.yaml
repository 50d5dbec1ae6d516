---
- topology: racks
  block:
    block_sizes: [2, 4]
    blocks:
      - {block: b1, nodes: "host[0-1]"}
      - block: b2
        nodes: host[2-3]
- topology: none
  flat: true
- topology: fabric
  cluster_default: True
  tree:
    switches:
    - switch: top
      children: leaf[0-2]
    - switch: leaf0
      nodes: host[0-1]
    - switch: leaf1
      nodes: host[2-3]
    - switch: leaf2
