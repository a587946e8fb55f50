# Alert rules for what `meshctl metrics` prints. Both ends of a link report it.
groups:
  - name: ibmesh
    rules:
      - alert: IbmeshLinkDown
        expr: ibmesh_link_state{state=~"down|miswired"} == 1 unless ignoring(state) ibmesh_link_drained == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Link {{ $labels.link }} to {{ $labels.peer }} is {{ $labels.state }}"
      - alert: IbmeshLinkDegraded
        expr: ibmesh_link_state{state="degraded"} == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Link {{ $labels.link }} to {{ $labels.peer }} is degraded"
      - alert: IbmeshDetourInUse
        expr: ibmesh_link_detour == 1 unless ibmesh_link_drained == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Traffic for {{ $labels.peer }} goes through another host"
      - alert: IbmeshNoDetourLeft
        expr: ibmesh_link_spare_paths == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Nothing would carry the traffic for {{ $labels.peer }} if link {{ $labels.link }} failed"
      - alert: IbmeshLinkLossy
        expr: avg_over_time(ibmesh_link_loss_ratio[5m]) > 0.005 unless ibmesh_link_drained == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Link {{ $labels.link }} to {{ $labels.peer }} loses packets"
      - alert: IbmeshLinkStillDrained
        expr: ibmesh_link_drained == 1
        for: 1d
        labels: {severity: warning}
        annotations:
          summary: "Link {{ $labels.link }} to {{ $labels.peer }} has been drained for a day"
      - alert: IbmeshHostStillDrained
        expr: ibmesh_host_drained == 1
        for: 1d
        labels: {severity: warning}
        annotations:
          summary: "This host has been drained for a day"
      - alert: IbmeshLinkFlapping
        # Often in a quarter of an hour, or now and then for a whole hour.
        expr: increase(ibmesh_link_demotions_total[15m]) > 3 or ibmesh_link_flaps > 5
        labels: {severity: warning}
        annotations:
          summary: "Link {{ $labels.link }} to {{ $labels.peer }} keeps failing"
      - alert: IbmeshLinkSlower
        expr: 0 < ibmesh_link_rate_bytes_per_second < max_over_time(ibmesh_link_rate_bytes_per_second[1d])
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Link {{ $labels.link }} to {{ $labels.peer }} is slower than it was"
      - alert: IbmeshPortErrors
        # The other two counters grow whenever a neighbour reboots.
        expr: increase(ibmesh_port_errors_total{counter!~"link_downed|port_xmit_discards"}[15m]) > 10
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.counter }} grows on link {{ $labels.link }}"
      - alert: IbmeshSubnetManagerFlapping
        expr: increase(ibmesh_sm_failovers_total[15m]) > 2
        labels: {severity: warning}
        annotations:
          summary: "The master of link {{ $labels.link }} keeps changing"
      - alert: IbmeshHostOffPlan
        expr: ibmesh_host_matches_plan == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "meshd is stopped, or cannot make the host match its plan"
      - alert: IbmeshHostUnhealthy
        expr: ibmesh_healthy == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The mesh is not healthy, as seen from this host"
      - alert: IbmeshMetricsStale
        expr: time() - node_textfile_mtime_seconds{file=~"(.*/)?ibmesh.prom"} > 120
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "ibmesh-metrics.timer has stopped writing"
