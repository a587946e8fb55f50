# InfiniBand between a and b, and a third host on Ethernet. A detour may cross from one to the other.
links:
  - [a:1, b:2]
  - {endpoints: [b:eth1, c:eth2], medium: ethernet}
  - {endpoints: [c:eth1, a:eth2], medium: ethernet}
