# Prometheus alert rules. docs/operations.md says what to do about each.
groups:
  - name: veingate
    rules:
      # Whatever the scrape job is called, a service that was there in the last day and has no ready replica is down.
      - alert: VeingateServiceDown
        expr: |
          max by (component) (last_over_time(veingate_build_info[1d]))
            unless max by (component) (veingate_ready == 1)
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "No replica of {{ $labels.component }} is ready"
      - alert: VeingateCallsFailing
        expr: |
          sum(rate(veingate_calls_total{component="coordinator", code=~"UNAVAILABLE|INTERNAL|DATA_LOSS|DEADLINE_EXCEEDED"}[5m]))
            / sum(rate(veingate_calls_total{component="coordinator"}[5m])) > 0.01
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value | humanizePercentage }} of calls end in a fault"
      - alert: VeingateStoreFailing
        expr: sum by (component) (rate(veingate_store_failures_total[1m])) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "The {{ $labels.component }} cannot use the store"
      - alert: VeingateStoreRewound
        expr: sum(increase(veingate_store_rewinds_total[1h])) > 0
        labels: {severity: critical}
        annotations:
          summary: The store went back to an earlier state
      - alert: VeingateOverloaded
        expr: sum by (component) (rate(veingate_calls_total{code="RESOURCE_EXHAUSTED"}[1m])) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.component }} service is refusing calls"
      # Capture is left out: it waits for a hand.
      - alert: VeingateStageSlow
        expr: |
          histogram_quantile(0.99, sum by (stage, le) (rate(veingate_stage_seconds_bucket{stage!="capture"}[5m]))) > 0.25
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "One {{ $labels.stage }} call in a hundred takes over 250 ms"
      - alert: VeingateReplicaSuspect
        expr: max by (stage) (veingate_replicas{state="suspect"}) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "A {{ $labels.stage }} replica is in DNS and does not answer"
      - alert: VeingateCacheDown
        expr: min(veingate_cache_up) == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A matcher cannot use Redis
      - alert: VeingateDoorsOffline
        expr: max(veingate_doors_offline) > 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "Doors whose device does not answer: {{ $value }}"
      - alert: VeingateSpoofsSeen
        expr: sum(increase(veingate_decisions_total{reason="spoof"}[10m])) > 10
        labels: {severity: warning}
        annotations:
          summary: More than ten presentations were judged fake in ten minutes
      - alert: VeingateCertificateExpiring
        expr: min by (component) (veingate_certificate_expiry_timestamp_seconds) - time() < 30 * 86400
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The certificate of {{ $labels.component }} ends within 30 days, or its file is not usable"
      - alert: VeingateIssuedCertificateExpiring
        expr: min by (role) (veingate_issued_certificate_expiry_timestamp_seconds > 0) - time() < 14 * 86400
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "A certificate of the role {{ $labels.role }} ends within 14 days, and has not been renewed"
