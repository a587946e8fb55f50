version: 1
x-old: &old {mode: datagram, mtu: 2044}
host_network: 10.1.0.0/24
link_network: 10.2.0.0/24
suffix: -ib
routing: bird
subnet_prefix: per-link
packet_lifetime: 14
hosts:
  a: {id: 7, address: 10.3.0.1, ssh: "ssh://me@a:22"}
  b: {ssh: "fe80::1%eth0"}
  c: {managed: false}
links:
  - [a:mlx4_0/1, b:fe80::2:c903:a0:361]
  - {<<: *old, endpoints: [b:0x2c9, c:ib0], id: 9, addresses: [10.4.0.0/31, 10.4.0.1/31], sm: external}
  - {endpoints: [a:02:00:00:00:00:01, b:eth0], medium: ethernet}
