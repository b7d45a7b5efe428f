{{/* What the service's pods and the topics Job's pod share. */}}
{{- define "freightfeed.pod" -}}
automountServiceAccountToken: false
# The links of a Service named freightfeed would be read as FREIGHTFEED_* settings.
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
