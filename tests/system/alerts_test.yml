# For `promtool test rules`: each alert fires on its fault, and is quiet before it.
rule_files: [../../deploy/monitoring/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'veingate_build_info{component="matcher"}', values: 1x10 stale}
      - {series: 'veingate_ready{component="matcher"}', values: 1x10 stale}
      - {series: 'veingate_calls_total{component="coordinator", code="OK"}', values: 0+100x30}
      - {series: 'veingate_calls_total{component="coordinator", code="UNAVAILABLE"}', values: 0x10 10+10x20}
      - {series: 'veingate_calls_total{component="liveness", code="RESOURCE_EXHAUSTED"}', values: 0x10 1+1x20}
      - {series: 'veingate_store_failures_total{component="coordinator"}', values: 0x10 1+1x20}
      - {series: 'veingate_store_rewinds_total', values: 0x10 1x20}
      - {series: 'veingate_stage_seconds_bucket{stage="feature", le="0.25"}', values: 0+10x10 100x20}
      - {series: 'veingate_stage_seconds_bucket{stage="feature", le="1"}', values: 0+10x30}
      - {series: 'veingate_stage_seconds_bucket{stage="feature", le="+Inf"}', values: 0+10x30}
      - {series: 'veingate_replicas{stage="feature", state="suspect"}', values: 0x10 1x20}
      - {series: 'veingate_cache_up', values: 1x10 0x20}
      - {series: 'veingate_doors_offline', values: 0x10 2x20}
      - {series: 'veingate_decisions_total{reason="spoof"}', values: 0x10 5+5x20}
      - {series: 'veingate_certificate_expiry_timestamp_seconds{component="feature"}', values: 9000000x10 0x20}
      - {series: 'veingate_issued_certificate_expiry_timestamp_seconds{role="door"}', values: 9000000x10 90000x20}
      - {series: 'veingate_issued_certificate_expiry_timestamp_seconds{role="auditor"}', values: 0x30}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 10m, exp_samples: []}
      - expr: 'count(ALERTS{alertstate="firing"})'
        eval_time: 30m
        exp_samples: [{labels: "{}", value: 12}]
