# An InfiniBand triangle with two Ethernet segments on it. Guests on each host's vmbr1 share one
# subnet, and the hosts have IPv6 addresses, under the names a-ceph6, b-ceph6 and c-ceph6.
segments:
  guests: {bridge: vmbr1}
  ceph6:
    addresses: {a: "fd00:7::1/64", b: "fd00:7::2/64", c: "fd00:7::3/64"}
links:
  - [a:1, b:2]
  - [b:1, c:2]
  - [c:1, a:2]
