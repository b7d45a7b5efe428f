{{/* At most 56 characters, which leaves room for the Job's suffix in a label. */}}
{{- define "freightfeed.fullname" -}}
{{- $name := ternary .Release.Name (printf "%s-freightfeed" .Release.Name) (contains "freightfeed" .Release.Name) -}}
{{- .Values.fullnameOverride | default $name | trunc 56 | trimSuffix "-" -}}
{{- end -}}

{{- define "freightfeed.serviceAccount" -}}
{{- .Values.serviceAccount.name | default (ternary (include "freightfeed.fullname" .) "default" .Values.serviceAccount.create) -}}
{{- end -}}

{{- define "freightfeed.image" -}}
{{- printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote -}}
{{- end -}}

{{- define "freightfeed.labels" -}}
app.kubernetes.io/name: freightfeed
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" }}
{{- end -}}

{{/* The component keeps the topics Job's pod out of the Service and the disruption budget. */}}
{{- define "freightfeed.selector" -}}
app.kubernetes.io/name: freightfeed
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/component: service
{{- end -}}

{{- define "freightfeed.metadata" -}}
name: {{ include "freightfeed.fullname" . | quote }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "freightfeed.labels" . | nindent 2 }}
{{- end -}}
