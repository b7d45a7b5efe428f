{{- if .Values.dashboard.enabled }}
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
  {{- (.Files.Glob "dashboards/*.json").AsConfig | nindent 2 }}
{{- end }}
