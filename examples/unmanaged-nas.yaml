# A triangle, and a storage appliance that cannot run ibmesh and is cabled to two of its hosts. The
# appliance is never contacted: `meshctl apply` prints what to set there. All three reach it as nas-ib.
medium: ethernet
hosts:
  a:
  b:
  c:
  nas: {managed: false, address: 10.77.0.9}
links:
  - [a:enp1s0f0, b:enp1s0f1]
  - [b:enp1s0f0, c:enp1s0f1]
  - [c:enp1s0f0, a:enp1s0f1]
  - [a:enp2s0, nas:enp3s0f0]
  - [b:enp2s0, nas:enp3s0f1]
