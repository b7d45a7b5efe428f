{{- $config := .Values.networkPolicy }}
{{- $servers := ternary (include "freightfeed.scraped" . | fromYaml) dict $config.enabled }}
{{- $egress := ternary $config.egress list $config.enabled }}
{{- /* The console has no sign-in, so it always gets its policy. */}}
{{- if .Values.console.enabled }}
  {{- $_ := set $servers "console" (dict "name" (include "freightfeed.nameOf" (list . "console")) "pods" "console" "port" "http") }}
{{- end }}
{{- $scrapers := $config.from | default (list (dict "podSelector" dict)) }}
{{- range $component, $server := $servers }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "freightfeed.metadataNamed" (list $ $server.name) | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "freightfeed.selectorOf" (list $ $server.pods) | nindent 6 }}
  policyTypes: [Ingress{{ if $egress }}, Egress{{ end }}]
  {{- /* To admit nobody, write no rule. A rule with an empty `from` would admit everybody. */}}
  {{- with ternary $config.consoleFrom $scrapers (eq $component "console") }}
  ingress:
    - ports: [{port: {{ $server.port }}}]
      from:
        {{- toYaml . | nindent 8 }}
  {{- end }}
  {{- with $egress }}
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
