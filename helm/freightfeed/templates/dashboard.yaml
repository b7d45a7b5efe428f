{{- if .Values.dashboard.enabled }}
{{- $dashboard := .Files.Get "dashboards/freightfeed.json" | fromJson }}
{{- /* Without an address of its own, the console is reached with `kubectl port-forward`. */}}
{{- $console := .Values.console.url | default (printf "http://localhost:%d" (int .Values.console.port)) }}
{{- $urls := dict "Runbook" .Values.prometheusRule.runbookUrl "Console" $console }}
{{- range $dashboard.links }}{{ $_ := set . "url" (get $urls .title) }}{{ end }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "freightfeed.fullname" . }}-dashboard
  namespace: {{ .Values.dashboard.namespace | default .Release.Namespace | quote }}
  labels:
    {{- merge (include "freightfeed.labels" . | fromYaml) .Values.dashboard.labels | toYaml | nindent 4 }}
  {{- with .Values.dashboard.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
data:
  freightfeed.json: {{ toJson $dashboard | toJson }}
{{- end }}
