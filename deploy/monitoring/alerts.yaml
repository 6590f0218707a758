# Prometheus alert rules. Every web replica reports the same figures, hence `max` throughout.
groups:
  - name: berthline
    rules:
      - alert: BerthlineUnreachable
        expr: absent(berthline_scheduling)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Berthline's metrics cannot be scraped.
          description: Check the web role, its database and the scraper's token.
      - alert: BerthlineNotScheduling
        expr: max(berthline_scheduling) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No scheduler is leading, so no pod starts.
          description: /api/v1/health/ and the scheduler's log say why.
      - alert: BerthlineDegraded
        expr: max(berthline_problems) > 0 and max(berthline_scheduling) == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Berthline is scheduling, but reports a problem.
          description: /api/v1/health/ names it.
      - alert: BerthlineDrift
        expr: max(increase(berthline_drift_total[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: A total differed from its pods, and was repaired.
          description: This is a bug. The scheduler's log has the numbers under "drift repaired".
      - alert: BerthlineWatchLags
        expr: max(berthline_watch_lag_seconds) > 30
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: The scheduler's view of the cluster is {{ $value | humanizeDuration }} behind.
          description: The API server is overloaded, or something holds its watches back.
      - alert: BerthlineWriterLags
        expr: max(berthline_writer_lag_seconds) > 30
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The database is {{ $value | humanizeDuration }} behind the scheduler.
          description: Pods still start, but pages are stale and history may get a gap.
      - alert: BerthlineSlowBinds
        expr: histogram_quantile(0.99, max by (le) (rate(berthline_bind_seconds_bucket[5m]))) > 10
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: One binding in a hundred takes {{ $value | humanizeDuration }} or more.
          description: Look at the API server's latency, and at admission webhooks on pods/binding.
      - alert: BerthlineQueueOverQuota
        expr: max by (queue) (berthline_queue_over_quota) == 1
        for: 1h
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.queue }} holds more than its limit."
          description: Its limit was cut, a grant ended or a pod grew. It admits no more meanwhile.
      - alert: BerthlineGuaranteeUnmet
        # A waiting pod has no flavor yet, so a flavor's guarantee is matched with plain demand.
        expr: >-
          max by (queue, resource) (
            label_replace(
              berthline_queue_allocated < berthline_queue_guaranteed, "plain", "$1", "resource", "([^@]*).*"
            )
            and on (queue, plain)
            label_replace(berthline_queue_pending > 0, "plain", "$1", "resource", "(.*)")
          )
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.queue }} waits for {{ $labels.resource }} while below its guarantee."
          description: The page of any of its waiting pods says what holds it.
      - alert: BerthlineGangBroken
        expr: max by (queue) (berthline_broken_gangs) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "A gang in {{ $labels.queue }} has lost a member, and holds its room idle."
          description: The overview names it, and the page of its replacement says what holds that.
