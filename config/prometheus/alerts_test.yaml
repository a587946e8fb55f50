# For `promtool test rules`. In each test one instance must raise the alert, and the other, which
# has a lesser or a shorter fault, must not.
rule_files: [alerts.yaml]
tests:
  - name: IbmeshLinkDown
    interval: 1m
    input_series:
      - {series: 'ibmesh_link_state{instance="well", link="1", peer="b", state="down"}', values: 0x9 1}
      - {series: 'ibmesh_link_state{instance="ill", link="1", peer="b", state="down"}', values: 0x5 1x5}
    alert_rule_test:
      - alertname: IbmeshLinkDown
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: critical, instance: ill, link: "1", peer: b, state: down}
            exp_annotations: {summary: "Link 1 to b is down"}
  - name: IbmeshLinkDegraded
    interval: 1m
    input_series:
      - {series: 'ibmesh_link_state{instance="well", link="1", peer="b", state="degraded"}', values: 0x7 1x3}
      - {series: 'ibmesh_link_state{instance="ill", link="1", peer="b", state="degraded"}', values: 1x10}
    alert_rule_test:
      - alertname: IbmeshLinkDegraded
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, instance: ill, link: "1", peer: b, state: degraded}
            exp_annotations: {summary: "Link 1 to b is degraded"}
  - name: IbmeshDetourInUse
    interval: 1m
    input_series:
      - {series: 'ibmesh_link_detour{instance="well", link="1", peer="b"}', values: 0x7 1x3}
      - {series: 'ibmesh_link_detour{instance="ill", link="1", peer="b"}', values: 1x10}
    alert_rule_test:
      - alertname: IbmeshDetourInUse
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, instance: ill, link: "1", peer: b}
            exp_annotations: {summary: "Traffic for b goes through another host"}
  - name: IbmeshLinkFlapping
    interval: 1m
    input_series:
      - {series: 'ibmesh_link_demotions_total{instance="well", link="1", peer="b"}', values: 0x5 1x5}
      - {series: 'ibmesh_link_demotions_total{instance="ill", link="1", peer="b"}', values: 0+1x10}
    alert_rule_test:
      - alertname: IbmeshLinkFlapping
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, instance: ill, link: "1", peer: b}
            exp_annotations: {summary: "Link 1 to b keeps failing"}
  - name: IbmeshLinkSlower
    interval: 1m
    input_series:
      - {series: 'ibmesh_link_rate_bytes_per_second{instance="well", link="1", peer="b"}', values: 7000 0x10}
      - {series: 'ibmesh_link_rate_bytes_per_second{instance="ill", link="1", peer="b"}', values: 7000 1250x10}
    alert_rule_test:
      - alertname: IbmeshLinkSlower
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, instance: ill, link: "1", peer: b}
            exp_annotations: {summary: "Link 1 to b is slower than it was"}
  - name: IbmeshPortErrors
    interval: 1m
    input_series:
      - {series: 'ibmesh_port_errors_total{instance="well", link="1", peer="b", counter="symbol_error"}', values: 500x5 501x5}
      - {series: 'ibmesh_port_errors_total{instance="ill", link="1", peer="b", counter="symbol_error"}', values: 0+5x10}
    alert_rule_test:
      - alertname: IbmeshPortErrors
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, instance: ill, link: "1", peer: b, counter: symbol_error}
            exp_annotations: {summary: "symbol_error grows on link 1"}
  - name: IbmeshSubnetManagerFlapping
    interval: 1m
    input_series:
      - {series: 'ibmesh_sm_failovers_total{instance="well", link="1", peer="b"}', values: 0x5 1x5}
      - {series: 'ibmesh_sm_failovers_total{instance="ill", link="1", peer="b"}', values: 0+1x10}
    alert_rule_test:
      - alertname: IbmeshSubnetManagerFlapping
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, instance: ill, link: "1", peer: b}
            exp_annotations: {summary: "The master of link 1 keeps changing"}
  - name: IbmeshHostOffPlan
    interval: 1m
    input_series:
      - {series: 'ibmesh_host_matches_plan{instance="well"}', values: 1x7 0x3}
      - {series: 'ibmesh_host_matches_plan{instance="ill"}', values: 0x10}
    alert_rule_test:
      - alertname: IbmeshHostOffPlan
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, instance: ill}
            exp_annotations: {summary: "meshd is stopped, or cannot make the host match its plan"}
  - name: IbmeshHostUnhealthy
    interval: 1m
    input_series:
      - {series: 'ibmesh_healthy{instance="well"}', values: 1x7 0x7}
      - {series: 'ibmesh_healthy{instance="ill"}', values: 0x15}
    alert_rule_test:
      - alertname: IbmeshHostUnhealthy
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, instance: ill}
            exp_annotations: {summary: "The mesh is not healthy, as seen from this host"}
  - name: IbmeshMetricsStale
    interval: 1m
    input_series:
      - {series: 'node_textfile_mtime_seconds{instance="well", file="/x/ibmesh.prom"}', values: 0+60x10}
      - {series: 'node_textfile_mtime_seconds{instance="ill", file="/x/ibmesh.prom"}', values: 0x10}
    alert_rule_test:
      - alertname: IbmeshMetricsStale
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, instance: ill, file: /x/ibmesh.prom}
            exp_annotations: {summary: "ibmesh-metrics.timer has stopped writing"}
  - name: IbmeshNoDetourLeft
    interval: 1m
    input_series:
      - {series: 'ibmesh_link_spare_paths{instance="well", link="1", peer="b"}', values: 1x14 0x5}
      - {series: 'ibmesh_link_spare_paths{instance="ill", link="1", peer="b"}', values: 1x4 0x15}
    alert_rule_test:
      - alertname: IbmeshNoDetourLeft
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, instance: ill, link: "1", peer: b}
            exp_annotations: {summary: "Nothing would carry the traffic for b if link 1 failed"}
  - name: IbmeshLinkLossy
    interval: 1m
    input_series:
      - {series: 'ibmesh_link_loss_ratio{instance="well", link="1", peer="b"}', values: 0x9 0.06 0x10}
      - {series: 'ibmesh_link_loss_ratio{instance="ill", link="1", peer="b"}', values: 0.008x20}
    alert_rule_test:
      - alertname: IbmeshLinkLossy
        eval_time: 18m
        exp_alerts:
          - exp_labels: {severity: warning, instance: ill, link: "1", peer: b}
            exp_annotations: {summary: "Link 1 to b loses packets"}
  - name: IbmeshLinkFlapping, slowly
    interval: 1m
    input_series:
      - {series: 'ibmesh_link_flaps{instance="well", link="1", peer="b"}', values: 5x10}
      - {series: 'ibmesh_link_flaps{instance="ill", link="1", peer="b"}', values: 6x10}
    alert_rule_test:
      - alertname: IbmeshLinkFlapping
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, instance: ill, link: "1", peer: b}
            exp_annotations: {summary: "Link 1 to b keeps failing"}
  - name: IbmeshLinkDown, unless it is drained
    interval: 1m
    input_series:
      - {series: 'ibmesh_link_state{instance="well", link="1", peer="b", state="down"}', values: 1x10}
      - {series: 'ibmesh_link_state{instance="ill", link="1", peer="b", state="down"}', values: 1x10}
      - {series: 'ibmesh_link_drained{instance="well", link="1", peer="b"}', values: 1x10}
      - {series: 'ibmesh_link_drained{instance="ill", link="1", peer="b"}', values: 0x10}
    alert_rule_test:
      - alertname: IbmeshLinkDown
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: critical, instance: ill, link: "1", peer: b, state: down}
            exp_annotations: {summary: "Link 1 to b is down"}
