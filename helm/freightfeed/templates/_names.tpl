{{/* The release's full name. It has at most 56 characters, which leaves room for the Job's suffix in a label. */}}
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

{{/* A component's name, cut to the 63 characters that a Service allows. Takes the context and the component. */}}
{{- define "freightfeed.nameOf" -}}
{{- $suffix := printf "-%s" (index . 1) -}}
{{- include "freightfeed.fullname" (index . 0) | trunc (sub 63 (len $suffix) | int) | trimSuffix "-" }}{{ $suffix }}
{{- end -}}

{{/* The labels that select one component's pods, so that no other pod is taken for a replica. Takes the context and the component. */}}
{{- define "freightfeed.selectorOf" -}}
app.kubernetes.io/name: freightfeed
app.kubernetes.io/instance: {{ (index . 0).Release.Name | quote }}
app.kubernetes.io/component: {{ index . 1 }}
{{- end -}}

{{/* The labels that select the replicas. Do not change them, because a Deployment's selector is immutable. */}}
{{- define "freightfeed.selector" -}}
{{- include "freightfeed.selectorOf" (list . "service") -}}
{{- end -}}

{{/* Takes the context and a name. */}}
{{- define "freightfeed.metadataNamed" -}}
name: {{ index . 1 | quote }}
namespace: {{ (index . 0).Release.Namespace | quote }}
labels:
  {{- include "freightfeed.labels" (index . 0) | nindent 2 }}
{{- end -}}

{{- define "freightfeed.metadata" -}}
{{- include "freightfeed.metadataNamed" (list . (include "freightfeed.fullname" .)) -}}
{{- end -}}

{{/* Takes the context and a component. */}}
{{- define "freightfeed.metadataOf" -}}
{{- include "freightfeed.metadataNamed" (list (index . 0) (include "freightfeed.nameOf" .)) -}}
{{- end -}}

{{/* The labels of the replicas' series, in PromQL. */}}
{{- define "freightfeed.series" -}}
{{- printf "job=%q, namespace=%q" (include "freightfeed.fullname" .) .Release.Namespace -}}
{{- end -}}

{{/*
A YAML map of everything that serves metrics. Each entry has the name of its Service, which is also
Prometheus's job, the component whose pods serve the metrics, and the port. git-sync has no pods of
its own, since it is a sidecar of the replicas.
*/}}
{{- define "freightfeed.scraped" -}}
service: {name: {{ include "freightfeed.fullname" . | quote }}, pods: service, port: http, number: {{ .Values.http.port }}}
{{- if .Values.watch.roots }}
watch: {name: {{ include "freightfeed.nameOf" (list . "watch") | quote }}, pods: watch, port: http, number: {{ .Values.http.port }}}
{{- end }}
{{- range .Values.registry.sidecars }}
{{- range .ports }}
{{- if eq (.name | default "") "git-sync" }}
sync: {name: {{ include "freightfeed.nameOf" (list $ "sync") | quote }}, pods: service, port: git-sync, number: {{ .containerPort }}}
{{- end }}
{{- end }}
{{- end }}
{{- end -}}
