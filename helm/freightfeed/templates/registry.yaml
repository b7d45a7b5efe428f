{{- if not .Values.registry.volume }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "freightfeed.metadata" . | nindent 2 }}
{{ include "freightfeed.registryData" . }}
{{- end }}
