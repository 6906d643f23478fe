# The chart's alerts. SCOPE stands for the labels of this release's scrape job, and each alert has a heading in
# docs/how-to/runbook.md. An observer mends nothing, so it gets only the first list.
controller:
  - alert: KerfNoWriter
    expr: absent(kerf_writer{SCOPE} == 1)
    for: 5m
    severity: critical
    summary: No Kerf is writing the cluster's log.
  - alert: KerfViewStale
    expr: max(kerf_view_stale{SCOPE}) == 1
    for: 5m
    severity: critical
    summary: Kerf's view of the cluster is stale, so it disrupts nothing, and may launch nothing.
  - alert: KerfNotReady
    expr: max(kerf_ready{SCOPE}) == 0
    for: 10m
    severity: critical
    summary: No Kerf of this cluster is ready.
  - alert: KerfClockWrong
    expr: max(abs(kerf_clock_skew_seconds{SCOPE})) > 10 or max(kerf_clock_stepped{SCOPE}) == 1
    for: 5m
    severity: warning
    summary: The clocks of Kerf's host, the API server and the log disagree, or did within the last hour.
  - alert: KerfLogDamaged
    expr: max(kerf_damaged_logs{SCOPE}) > 0
    for: 1m
    severity: warning
    summary: Kerf has found its log damaged.
manager:
  - alert: KerfLifeboat
    expr: max(kerf_lifeboat{SCOPE}) == 1
    for: 1m
    severity: critical
    summary: Kafka cannot be reached. Kerf only provisions, repairs and handles interruptions.
  - alert: KerfPodsPending
    expr: max(kerf_pod_longest_wait_seconds{SCOPE}) > 600
    for: 5m
    severity: critical
    summary: A pod has had no node for {{ $value | humanizeDuration }}.
  - alert: KerfRepairBlocked
    expr: max by (reason) (kerf_alerts{SCOPE, reason=~"RepairBreaker|Outage|Unhealthy"}) > 0
    for: 5m
    severity: critical
    summary: Unhealthy nodes are not being repaired ({{ $labels.reason }}).
  - alert: KerfExpiryOverdue
    expr: max by (nodepool) (kerf_overdue_nodes{SCOPE}) > 0
    for: 1h
    severity: warning
    summary: Expired nodes of the pool {{ $labels.nodepool }} cannot be replaced.
  - alert: KerfNeedsAttention
    expr: max by (kind, reason) (kerf_alerts{SCOPE, kind!="Pod", reason!~"RepairBreaker|Outage|Unhealthy"}) > 0
    for: 2h
    severity: warning
    summary: Kerf cannot get on with a {{ $labels.kind }} ({{ $labels.reason }}).
  - alert: KerfStandingDown
    expr: max(kerf_standing_down{SCOPE}) == 1
    for: 1h
    severity: warning
    summary: Kerf is set to manage, but does nothing because Karpenter is live.
  - alert: KerfInterruptionsUnheard
    expr: max(kerf_source_lost{SCOPE, source="InterruptionQueue"}) == 1
    for: 10m
    severity: warning
    summary: Kerf cannot read the interruption queue, so spot nodes go without warning.
hub:
  - alert: KerfClusterSilent
    expr: max by (name, id) (kerf_fleet_cluster_silent{SCOPE}) == 1
    for: 5m
    severity: critical
    summary: The hub hears nothing from the cluster {{ $labels.name }}.
  - alert: KerfRolloutHalted
    expr: max(kerf_fleet_rollouts{SCOPE, state="halted"}) > 0
    for: 1m
    severity: warning
    summary: A rollout has halted, because its new nodes never join or fall ill.
  - alert: KerfHubDown
    expr: absent(kerf_hub_writer{SCOPE} == 1)
    for: 10m
    severity: warning
    summary: No hub grants permits, so voluntary disruption under a fleet policy waits.
