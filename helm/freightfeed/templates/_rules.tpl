{{/*
How much a process's own counter grew over the last hour. Takes its name and the release's selector.
increase() misses what a process counted before its first scrape. But if the process is less than
an hour old, its counter's whole value is growth within the hour. So the larger of the two is used.
*/}}
{{- define "freightfeed.lastHour" -}}
{{- $series := printf "%s{%s}[1h]" (index . 0) (index . 1) -}}
{{- $young := printf "(last_over_time(%s) and on (instance, pod) last_over_time(process_start_time_seconds{%s}[1h]) > time() - 3600)" $series (index . 1) -}}
increase({{ $series }}) > {{ $young }} or {{ $young }} or increase({{ $series }})
{{- end -}}

{{/* A running total's growth over the last hour; takes the context, its name and its labels. */}}
{{- define "freightfeed.growth" -}}
{{- $ := index . 0 -}}
{{- $ours := include "freightfeed.series" $ -}}
{{- $query := regexReplaceAll "(?m)^#.*\n" ($.Files.Get "files/growth.promql") ""
  | replace "WINDOW" "1h" | replace "SECONDS" "3600" | replace "GAP" "1d"
  | replace "BY" (printf "%s, partition" (index . 2))
  | replace "SINCE" (printf "freightfeed_running_since_timestamp_seconds{%s}" $ours)
  | replace "TOTAL" (printf "%s{%s}" (index . 1) $ours) -}}
{{- printf "sum by (%s) (\n%s\n)" (index . 2) (trim $query | indent 2) | toJson -}}
{{- end -}}

{{/*
Gauges vanish for a moment when their partition moves, so rules read them over a few minutes.
prometheusrule.yaml adds the release's labels and the links.
*/}}
{{- define "freightfeed.rules" -}}
{{- $config := .Values.prometheusRule -}}
{{- $ours := include "freightfeed.series" . -}}
{{- if not (and $config.subscriberSeconds $config.syncStaleSeconds) -}}
  {{- fail "prometheusRule lacks this chart's defaults; use --reset-then-reuse-values in place of --reuse-values" -}}
{{- end -}}
{{- $overdue := printf "3600 * %v" $config.overdueHours -}}
{{- $carrier := "{{ $labels.carrier }}" -}}
{{- $reason := "{{ $labels.reason }}" -}}
{{- $share := "{{ $value | humanizePercentage }}" -}}
{{- $duration := "{{ $value | humanizeDuration }}" -}}
rules:
  - record: carrier_outcome:freightfeed_deliveries:increase1h
    expr: {{ include "freightfeed.growth" (list . "freightfeed_running_deliveries_total" "carrier, outcome") }}
  - record: carrier:freightfeed_invoices:increase1h
    expr: {{ include "freightfeed.growth" (list . "freightfeed_running_invoices_total" "carrier") }}
  - record: carrier_code:freightfeed_flags:increase1h
    expr: {{ include "freightfeed.growth" (list . "freightfeed_running_flags_total" "carrier, code") }}
  # The wanted number of replicas, for the dashboard. With autoscaling, it is the minimum.
  - record: job:freightfeed:wanted_replicas
    expr: vector({{ include "freightfeed.replicas" . }})

  - alert: FreightfeedMissing
    expr: absent(up{ {{- $ours }}} == 1)
    for: 5m
    labels: {severity: critical}
    annotations:
      summary: No freightfeed replica answers.
      description: Prometheus has reached no replica for 5 minutes. Arrivals wait in Kafka.

  - alert: FreightfeedReplicaFailing
    expr: |-
      group by (instance, pod) (
        changes(process_start_time_seconds{ {{- $ours }}}[30m]) >= 3
        or (up{ {{- $ours }}} and up{ {{- $ours }}} offset 10m and max_over_time(up{ {{- $ours }}}[10m]) == 0)
      )
    labels: {severity: warning}
    annotations:
      summary: A replica keeps restarting, or stays down.
      description: '{{ "{{ or $labels.pod $labels.instance }}" }} restarted three times in 30 minutes, or has not answered for 10 minutes.'

  - alert: FreightfeedDependencyDown
    {{- $roots := printf `label_replace(min by (root) (freightfeed_storage_root_up{%s}) == 0, "dependency", "storage", "", "")` $ours }}
    expr: |-
      {{ $roots }}
      or on (dependency) min by (dependency) (freightfeed_dependency_up{ {{- $ours }}}) == 0
    for: 5m
    labels: {severity: warning}
    annotations:
      summary: Something that freightfeed needs is unavailable.
      description: '{{ "{{ or $labels.root $labels.dependency }}" }} has been failing for 5 minutes. Work is retried.'

  - alert: FreightfeedPartitionsUnowned
    expr: |-
      group by (loop) (
        (last_over_time(freightfeed_lag_messages{ {{- $ours }}}[1d]) unless on (loop, partition) freightfeed_lag_messages{ {{- $ours }}})
        or absent(freightfeed_lag_messages{ {{- $ours }}, loop="router"})
        or absent(freightfeed_lag_messages{ {{- $ours }}, loop="worker"})
      )
      and on () up{ {{- $ours }}} == 1
    for: 10m
    labels: {severity: critical}
    annotations:
      summary: Replicas run, but some partitions have no owner.
      description: 'No replica has reported some {{ "{{ $labels.loop }}" }} partitions for 10 minutes.'

  # The threshold is low so that the alert fires even if the liveness probe keeps restarting the pod.
  - alert: FreightfeedNoProgress
    expr: max by (loop, partition) (max_over_time(freightfeed_stalled_seconds{ {{- $ours }}}[5m])) > 120
    for: 10m
    labels: {severity: critical}
    annotations:
      summary: A partition has files to handle, but makes no progress.
      description: '{{ "{{ $labels.loop }} partition {{ $labels.partition }}" }} has work, but reads and commits nothing.'

  - alert: FreightfeedSlowDelivery
    expr: max(max_over_time(freightfeed_waiting_seconds{ {{- $ours }}}[2m])) > {{ toJson $config.delaySeconds }}
    for: 5m
    labels: {severity: critical}
    annotations:
      summary: Invoices are late.
      description: 'The oldest arrival has waited {{ $duration }} for its outcome.'

  {{- $group := "{{ $labels.group }}" }}

  - alert: FreightfeedSubscriberStopped
    expr: max by (group) (max_over_time(freightfeed_subscriber_waiting_seconds{ {{- $ours }}}[2m])) > {{ toJson $config.subscriberSeconds }}
    for: 5m
    labels: {severity: critical}
    annotations:
      summary: A subscriber is not reading invoices.
      description: 'The oldest invoice that the group {{ $group }} has not read was published {{ $duration }} ago.'

  # The alert above cannot fire for such a group. An outage of Kafka has its own alert.
  - alert: FreightfeedSubscriberUnchecked
    expr: |-
      group by (group) (increase(freightfeed_subscriber_check_failures_total{ {{- $ours }}}[10m]) > 0)
      unless on (group) freightfeed_subscriber_waiting_seconds{ {{- $ours }}}
      unless on () freightfeed_dependency_up{ {{- $ours }}, dependency="broker"} == 0
    for: 10m
    labels: {severity: warning}
    annotations:
      summary: It is unknown whether a subscriber is reading invoices.
      description: 'No replica has been able to read the offsets of the group {{ $group }} for 10 minutes.'

  - alert: FreightfeedOffsetsExpired
    expr: sum({{ include "freightfeed.lastHour" (list "freightfeed_expired_offsets_total" $ours) }}) > 0
    labels: {severity: critical}
    annotations:
      summary: Kafka deleted arrivals before they were read.
      description: 'About {{ `{{ $value | printf "%.0f" }}` }} arrival offsets expired. Their files must be announced again.'

  - alert: FreightfeedCrashOrBug
    expr: |-
      time() - max by (carrier, reason) (
        max_over_time(freightfeed_newest_open_timestamp_seconds{ {{- $ours }}, reason=~"crash_loop|internal_error"}[5m])
      ) <= {{ $overdue }}
    labels: {severity: critical}
    annotations:
      summary: A file crashed the service or raised a bug.
      description: 'A file of {{ $carrier }} is quarantined as {{ $reason }}.'

  - alert: FreightfeedMappingBroken
    expr: max by (carrier) (freightfeed_mapping_broken{ {{- $ours }}}) == 1
    for: 2m
    labels: {severity: warning}
    annotations:
      summary: A mapping does not load.
      description: '{{ `{{ if eq $labels.carrier "(unregistered)" }}The registry folder is unreadable or empty{{ else }}The mapping of {{ $labels.carrier }} does not load{{ end }}` }}. A replica keeps the last good version only until it restarts.'

  {{- $syncs := printf "job=%q, namespace=%q" (include "freightfeed.nameOf" (list . "sync")) .Release.Namespace }}
  {{- $stale := printf "%ds" (int $config.syncStaleSeconds) }}

  # git-sync counts a sync as `success`, as `noop` if nothing was new, or as `error`.
  - alert: FreightfeedSyncStale
    expr: |-
      group by (pod) (up{ {{- $ours }}} == 1 and up{ {{- $ours }}} offset {{ $stale }})
      unless on (pod) increase(git_sync_count_total{ {{- $syncs }}, status=~"success|noop"}[{{ $stale }}]) > 0
    labels: {severity: warning}
    annotations:
      summary: A replica's mappings are no longer synced from git.
      description: 'git-sync in {{ "{{ $labels.pod }}" }} has stopped reporting successful syncs. Changes to the mappings do not reach it.'

  # This works however the mappings reach the pods. A mapping that does not load has its own alert.
  - alert: FreightfeedMappingsDiffer
    expr: |-
      count(
        group by (carrier) (
          count by (carrier, version) (freightfeed_mapping_info{ {{- $ours }}})
          < scalar(count(group by (instance, pod) (freightfeed_mapping_info{ {{- $ours }}})))
        )
        unless on (carrier) freightfeed_mapping_broken{ {{- $ours }}} == 1
      )
    for: {{ $stale }}
    labels: {severity: warning}
    annotations:
      summary: A change to the mappings has not reached every replica.
      description: 'The replicas run different mappings for {{ "{{ $value }}" }} carrier(s).'

  - alert: FreightfeedFileQuarantined
    expr: |-
      time() - max by (carrier, reason) (
        max_over_time(freightfeed_newest_open_timestamp_seconds{ {{- $ours }}, outcome="quarantined", reason!~"crash_loop|internal_error"}[5m])
      ) <= {{ $overdue }}
    labels: {severity: warning}
    annotations:
      summary: A file is quarantined, and its invoices are not published.
      description: 'A file of {{ $carrier }} is quarantined as {{ $reason }}.'

  - alert: FreightfeedQuarantineOverdue
    expr: |-
      time() - min by (carrier) (
        min_over_time(freightfeed_oldest_open_timestamp_seconds{ {{- $ours }}, outcome="quarantined"}[5m])
      ) > {{ $overdue }}
    labels: {severity: warning}
    annotations:
      summary: A quarantine has been left open.
      description: 'A file of {{ $carrier }} has been quarantined for {{ $duration }}.'

  - alert: FreightfeedQuarantineRateHigh
    expr: |-
      sum by (carrier) (carrier_outcome:freightfeed_deliveries:increase1h{ {{- $ours }}, outcome="quarantined"})
      / sum by (carrier) (carrier_outcome:freightfeed_deliveries:increase1h{ {{- $ours }}, outcome=~"published|held|quarantined"})
      > {{ $config.quarantineRatio }}
    labels: {severity: warning}
    annotations:
      summary: Too many of a carrier's files are quarantined.
      description: '{{ $share }} of the files of {{ $carrier }} were quarantined in the last hour.'

  - alert: FreightfeedFileHeld
    expr: |-
      time() - min by (carrier) (
        min_over_time(freightfeed_oldest_open_timestamp_seconds{ {{- $ours }}, outcome="held"}[5m])
      )
    labels: {severity: warning}
    annotations:
      summary: A carrier's files changed shape, and wait for a decision.
      description: 'A file of {{ $carrier }} has been held for {{ $duration }}.'

  - alert: FreightfeedNamespaceMisses
    expr: |-
      carrier_code:freightfeed_flags:increase1h{ {{- $ours }}, code="namespace_miss"}
      / ignoring (code) carrier:freightfeed_invoices:increase1h{ {{- $ours }}}
      > {{ $config.namespaceMissRatio }}
    labels: {severity: warning}
    annotations:
      summary: A carrier's invoices come in an unexpected namespace.
      description: 'namespace_miss flags were {{ $share }} of the invoices of {{ $carrier }} in the last hour.'

  - alert: FreightfeedCoercionFlags
    expr: |-
      carrier_code:freightfeed_flags:increase1h{ {{- $ours }}, code=~"bad_number|excess_precision|bad_date|ambiguous|unknown_unit|unknown_code|other_currency"}
      / ignoring (code) group_left carrier:freightfeed_invoices:increase1h{ {{- $ours }}}
      > {{ $config.coercionRatio }}
    labels: {severity: warning}
    annotations:
      summary: A carrier's invoices are published with unreadable values.
      description: '{{ "{{ $labels.code }}" }} flags were {{ $share }} of the invoices of {{ $carrier }} in the last hour.'

  {{- $silence := "time() - max by (carrier) (max_over_time(freightfeed_last_delivery_timestamp_seconds{%s%s}[5m])) > 3600 * %v" }}
  {{- $terms := list }}
  {{- $others := "" }}
  {{- range $id, $hours := $config.silentHoursByCarrier }}
    {{- $terms = append $terms (printf $silence $ours (printf ", carrier=%q" $id) ($hours | default "Inf")) }}
    {{- $others = printf "%s, carrier!=%q" $others $id }}
  {{- end }}
  {{- $terms = append $terms (printf $silence $ours $others ($config.silentHours | default "Inf")) }}

  - alert: FreightfeedCarrierSilent
    expr: {{ join "\nor " $terms | toJson }}
    labels: {severity: warning}
    annotations:
      summary: A carrier has stopped sending files.
      description: '{{ $carrier }} has delivered nothing for {{ $duration }}.'

  {{- $watches := printf "job=%q, namespace=%q" (include "freightfeed.nameOf" (list . "watch")) .Release.Namespace }}
  {{- $watch := "{{ $labels.watch }}" }}
  {{- $late := list }}
  {{- range .Values.watch.roots }}
    {{- $scan := printf "freightfeed_watch_last_scan_timestamp_seconds{%s, watch=%q}" $watches .name }}
    {{- $seconds := add $config.watchLateSeconds (.intervalSeconds | default 0 | ceil) }}
    {{- $isLate := printf "time() - max by (watch) (max_over_time(%s[%ds])) > %d" $scan $seconds $seconds }}
    {{- /* The time is 0 until the first scan ends, which may take as long as any other. */}}
    {{- $hadTime := printf "last_over_time(%s[1h] offset %ds)" $scan $seconds }}
    {{- $late = append $late (printf "%s and on (watch) %s or absent(%s)" $isLate $hadTime $scan) }}
  {{- end }}

  - alert: FreightfeedWatchNotScanning
    expr: {{ printf "group by (watch) (%s)" (join "\nor " $late) | toJson }}
    for: 5m
    labels: {severity: critical}
    annotations:
      summary: A watched folder or bucket is not being scanned.
      description: 'The watch {{ $watch }} is down, or its scans do not finish. New files are not announced.'

  - alert: FreightfeedWatchUnannounced
    expr: max by (watch, reason) (max_over_time(freightfeed_watch_unannounced_files{ {{- $watches }}}[5m])) > 0
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: A watched folder or bucket has files that will not be announced.
      description: 'The watch {{ $watch }} does not announce {{ "{{ $value }}" }} file(s): {{ $reason }}.'
{{- end -}}
