version: 1
host_network: 10.1.0.0/24
link_network: 10.2.0.0/24
suffix: "-fast"
routing: bird
subnet_prefix: per-link
hosts:
  a: {id: 7, ssh: admin@192.0.2.12}
  b: {id: 2, address: 192.168.9.9}
  nas: {id: 3, managed: false}
links:
  - {id: 9, endpoints: [a:1, b:mlx4_0/2], mode: connected, mtu: 9000}
  - {id: 2, endpoints: [b:ib1, nas:1], addresses: [10.3.0.0/31, 10.3.0.1/31], sm: external}
