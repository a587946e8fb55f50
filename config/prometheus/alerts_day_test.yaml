# As alerts_test.yaml, for the alerts that wait a day. Evaluating them hourly keeps the test quick.
rule_files: [alerts.yaml]
evaluation_interval: 1h
tests:
  - name: IbmeshLinkStillDrained
    interval: 1h
    input_series:
      - {series: 'ibmesh_link_drained{instance="well", link="1", peer="b"}', values: 0x5 1x20}
      - {series: 'ibmesh_link_drained{instance="ill", link="1", peer="b"}', values: 1x26}
    alert_rule_test:
      - alertname: IbmeshLinkStillDrained
        eval_time: 25h
        exp_alerts:
          - exp_labels: {severity: warning, instance: ill, link: "1", peer: b}
            exp_annotations: {summary: "Link 1 to b has been drained for a day"}
  - name: IbmeshHostStillDrained
    interval: 1h
    input_series:
      - {series: 'ibmesh_host_drained{instance="well"}', values: 0x5 1x20}
      - {series: 'ibmesh_host_drained{instance="ill"}', values: 1x26}
    alert_rule_test:
      - alertname: IbmeshHostStillDrained
        eval_time: 25h
        exp_alerts:
          - exp_labels: {severity: warning, instance: ill}
            exp_annotations: {summary: "This host has been drained for a day"}
