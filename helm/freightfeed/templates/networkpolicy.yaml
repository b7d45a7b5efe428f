{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "freightfeed.metadata" . | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "freightfeed.selector" . | nindent 6 }}
  policyTypes: [Ingress{{ if .Values.networkPolicy.egress }}, Egress{{ end }}]
  ingress:
    - ports: [{port: http}]
      from:
        {{- .Values.networkPolicy.from | default (list (dict "podSelector" dict)) | toYaml | nindent 8 }}
  {{- with .Values.networkPolicy.egress }}
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
