{{- if .Values.prometheusRule.enabled }}
{{- $config := .Values.prometheusRule }}
{{- $release := dict "job" (include "freightfeed.fullname" .) "namespace" .Release.Namespace }}
{{- $page := `{{ if and $labels.carrier (ne $labels.carrier "(unregistered)") }}carriers/{{ urlquery $labels.carrier | reReplaceAll "[+]" "%20" }}{{ end }}` }}
{{- $rules := list }}
{{- $unknown := $config.disabled }}
{{- $unused := list }}
{{- if not .Values.watch.roots }}{{ $unused = concat $unused (list "FreightfeedWatchNotScanning" "FreightfeedWatchUnannounced") }}{{ end }}
{{- if not (hasKey (include "freightfeed.scraped" . | fromYaml) "sync") }}{{ $unused = append $unused "FreightfeedSyncStale" }}{{ end }}
{{- range (include "freightfeed.rules" . | fromYaml).rules }}
  {{- $_ := set . "labels" (merge (.labels | default dict) $release) }}
  {{- if .alert }}
    {{- $_ := merge .labels $config.alertLabels }}
    {{- $_ := set .annotations "runbook_url" (printf "%s#%s" $config.runbookUrl (lower .alert)) }}
    {{- if $.Values.console.url }}
      {{- $_ := set .annotations "console_url" (printf "%s/%s" (trimSuffix "/" $.Values.console.url) $page) }}
    {{- end }}
    {{- $unknown = without $unknown .alert }}
  {{- end }}
  {{- if not (has .alert (concat $unused $config.disabled)) }}
    {{- $rules = append $rules . }}
  {{- end }}
{{- end }}
{{- with $unknown }}
  {{- fail (printf "prometheusRule.disabled: no such alert: %s" (join ", " .)) }}
{{- end }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "freightfeed.metadata" . | nindent 2 }}
    {{- with $config.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  groups:
    - name: freightfeed
      rules:
        {{- toYaml $rules | nindent 8 }}
{{- end }}
