# Three DGX Sparks, with RoCE. Each socket shows as two interfaces of about 100 Gb/s, so each of the
# three cables is two links.
medium: ethernet
suffix: -mesh
links:
  - [spark1:enp1s0f0np0, spark2:enp1s0f1np1]
  - [spark1:enP2p1s0f0np0, spark2:enP2p1s0f1np1]
  - [spark2:enp1s0f0np0, spark3:enp1s0f1np1]
  - [spark2:enP2p1s0f0np0, spark3:enP2p1s0f1np1]
  - [spark3:enp1s0f0np0, spark1:enp1s0f1np1]
  - [spark3:enP2p1s0f0np0, spark1:enP2p1s0f1np1]
