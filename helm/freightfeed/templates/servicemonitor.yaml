{{- if .Values.serviceMonitor.enabled }}
{{- range $component, $scraped := include "freightfeed.scraped" . | fromYaml }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "freightfeed.metadataNamed" (list $ $scraped.name) | nindent 2 }}
    {{- with $.Values.serviceMonitor.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  # The `job` label is then the Service's name, which the alerts select.
  selector:
    matchLabels:
      {{- include "freightfeed.selectorOf" (list $ $component) | nindent 6 }}
  {{- if eq $component "watch" }}
  podTargetLabels: [watch]
  {{- end }}
  endpoints:
    - port: http
      path: /metrics
      interval: {{ $.Values.serviceMonitor.interval }}
{{- end }}
{{- end }}
