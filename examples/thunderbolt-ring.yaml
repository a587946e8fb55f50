# Four mini PCs with two Thunderbolt sockets each. The names need only be right at the first apply:
# from then on each port is known by its socket.
medium: ethernet
mtu: 65520
suffix: -tb
links:
  - [nuc1:thunderbolt0, nuc2:thunderbolt1]
  - [nuc2:thunderbolt0, nuc3:thunderbolt1]
  - [nuc3:thunderbolt0, nuc4:thunderbolt1]
  - [nuc4:thunderbolt0, nuc1:thunderbolt1]
