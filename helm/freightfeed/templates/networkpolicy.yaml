{{- $config := .Values.networkPolicy }}
{{- $names := ternary (include "freightfeed.scraped" . | fromYaml) dict $config.enabled }}
{{- $egress := ternary $config.egress list $config.enabled }}
{{- /* The console has no sign-in, so it always gets its policy. */}}
{{- if .Values.console.enabled }}
  {{- $_ := set $names "console" (include "freightfeed.nameOf" (list . "console")) }}
{{- end }}
{{- $scrapers := $config.from | default (list (dict "podSelector" dict)) }}
{{- range $component, $name := $names }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "freightfeed.metadataNamed" (list $ $name) | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "freightfeed.selectorOf" (list $ $component) | nindent 6 }}
  policyTypes: [Ingress{{ if $egress }}, Egress{{ end }}]
  {{- /* No rule admits nobody, where a rule with an empty `from` would admit all. */}}
  {{- with ternary $config.consoleFrom $scrapers (eq $component "console") }}
  ingress:
    - ports: [{port: http}]
      from:
        {{- toYaml . | nindent 8 }}
  {{- end }}
  {{- with $egress }}
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
