# Six hosts with two ports each. Any one cable or host may fail. RDMA reaches a host's two
# neighbours only.
links:
  - [a:1, b:2]
  - [b:1, c:2]
  - [c:1, d:2]
  - [d:1, e:2]
  - [e:1, f:2]
  - [f:1, a:2]
