{{/*
Helm 4 applies objects on the server, which refuses to change a field that somebody else set last,
as `kubectl scale` and an autoscaler do. Helm meets that conflict only after it has changed the
release's other objects. So the chart looks at the live Deployment before anything is applied.
*/}}

{{/* The number of replicas that the values ask for. The Deployment keeps it in an annotation, for the next upgrade. */}}
{{- define "freightfeed.askedReplicas" -}}
{{- ternary "autoscaling" (int .Values.replicaCount) .Values.autoscaling.enabled -}}
{{- end -}}

{{/* A number that was set outside Helm stays until replicaCount changes. 0 always stops the service. */}}
{{- define "freightfeed.replicas" -}}
{{- $name := include "freightfeed.fullname" . -}}
{{- $replicas := int .Values.replicaCount -}}
{{- $live := dict -}}
{{- if not .Values.autoscaling.enabled -}}
  {{- $live = lookup "apps/v1" "Deployment" .Release.Namespace $name -}}
{{- end -}}
{{- if and $live (ne (int $live.spec.replicas) $replicas) -}}
  {{- $others := list -}}
  {{- $isAppliedOnServer := false -}}
  {{- range $number, $entry := $live.metadata.managedFields -}}
    {{- if hasPrefix "helm" .manager -}}
      {{- $isAppliedOnServer = or $isAppliedOnServer (and (eq .manager "helm") (eq .operation "Apply")) -}}
    {{- else if hasKey (dig "fieldsV1" "f:spec" dict $entry) "f:replicas" -}}
      {{- $others = prepend $others $number -}}
    {{- end -}}
  {{- end -}}
  {{- $asked := include "freightfeed.askedReplicas" . -}}
  {{- /* Earlier charts left no annotation. */ -}}
  {{- $askedBefore := dig "metadata" "annotations" "freightfeed/replica-count" (ternary "" $asked (empty $others)) $live -}}
  {{- if and $replicas (eq $asked $askedBefore) -}}
    {{- $replicas = int $live.spec.replicas -}}
  {{- else if and $others $isAppliedOnServer -}}
    {{- /* The patch's `test` operation makes it fail if managedFields has changed before the user runs it. */ -}}
    {{- $patch := list -}}
    {{- range $others -}}
      {{- $path := printf "/metadata/managedFields/%d" . -}}
      {{- $patch = append $patch (dict "op" "test" "path" (print $path "/manager") "value" (index $live.metadata.managedFields .).manager) -}}
      {{- $patch = append $patch (dict "op" "remove" "path" $path) -}}
    {{- end -}}
    {{- fail (printf "deploy/%s was scaled to %d outside Helm, so Helm may not set it to %d. Nothing was changed. Hand the number back to Helm with this command, and upgrade again:\nkubectl --namespace %s patch deploy/%s --type json --patch '%s'" $name (int $live.spec.replicas) $replicas .Release.Namespace $name (toJson $patch)) -}}
  {{- end -}}
{{- end -}}
{{- $replicas -}}
{{- end -}}
