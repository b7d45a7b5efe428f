{{/* Takes the context and the labels that select the pod. */}}
{{- define "freightfeed.podMetadata" -}}
{{- $values := (index . 0).Values -}}
labels:
  {{- merge (index . 1 | fromYaml) $values.podLabels | toYaml | nindent 2 }}
annotations:
  {{- merge (dict) $values.podAnnotations (dict "kubectl.kubernetes.io/default-container" "freightfeed") | toYaml | nindent 2 }}
{{- end -}}

{{/* What all pods share. */}}
{{- define "freightfeed.pod" -}}
automountServiceAccountToken: false
# Kubernetes would add variables for the Service named freightfeed, which look like our settings.
enableServiceLinks: false
securityContext:
  {{- toYaml .Values.podSecurityContext | nindent 2 }}
{{- range $key := list "imagePullSecrets" "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
{{- with get $.Values $key }}
{{ toYaml (dict $key .) }}
{{- end }}
{{- end }}
{{- end -}}

{{- define "freightfeed.container" -}}
image: {{ include "freightfeed.image" . }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  {{- toYaml .Values.securityContext | nindent 2 }}
{{- end -}}

{{/*
Takes a container's resources. Helm merges them with the defaults, so a values file that only raises
the CPU request could pass the default limit, which Kubernetes refuses. So the limit is raised to match.
*/}}
{{- define "freightfeed.resources" -}}
{{- $resources := deepCopy (. | default dict) -}}
{{- $cpus := dict -}}
{{- range $side := list "requests" "limits" -}}
  {{- $text := get (get $resources $side | default dict) "cpu" | toString -}}
  {{- $_ := set $cpus $side (divf (trimSuffix "m" $text) (ternary 1000 1 (hasSuffix "m" $text))) -}}
{{- end -}}
{{- if and $cpus.limits (gt $cpus.requests $cpus.limits) -}}
  {{- $_ := set $resources.limits "cpu" $resources.requests.cpu -}}
{{- end -}}
{{- toYaml $resources -}}
{{- end -}}

{{/* Takes the values and the readiness probe's path. */}}
{{- define "freightfeed.probes" -}}
{{- $values := index . 0 -}}
startupProbe:
  httpGet: {path: /healthz, port: http}
  {{- toYaml $values.startupProbe | nindent 2 }}
livenessProbe:
  httpGet: {path: /healthz, port: http}
  {{- toYaml $values.livenessProbe | nindent 2 }}
readinessProbe:
  httpGet: {path: {{ index . 1 }}, port: http}
  {{- toYaml $values.readinessProbe | nindent 2 }}
{{- end -}}

{{- define "freightfeed.mounts" -}}
- name: tmp
  mountPath: /tmp
{{- range $index, $secret := .Values.secretMounts }}
- name: secret-{{ $index }}
  mountPath: /etc/freightfeed/secrets/{{ $secret }}
  readOnly: true
{{- end }}
{{- with .Values.extraVolumeMounts }}
{{ toYaml . }}
{{- end }}
{{- end -}}

{{- define "freightfeed.volumes" -}}
- name: tmp
  emptyDir: {}
{{- range $index, $secret := .Values.secretMounts }}
- name: secret-{{ $index }}
  secret:
    secretName: {{ $secret | quote }}
{{- end }}
{{- with .Values.extraVolumes }}
{{ toYaml . }}
{{- end }}
{{- end -}}
