# Three Proxmox nodes with two spare Ethernet ports each, for Ceph. Any one cable may fail.
medium: ethernet
suffix: -mesh
links:
  - [pve1:enp1s0f0np0, pve2:enp1s0f1np1]
  - [pve2:enp1s0f0np0, pve3:enp1s0f1np1]
  - [pve3:enp1s0f0np0, pve1:enp1s0f1np1]
