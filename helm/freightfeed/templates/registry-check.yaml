{{- if .Values.registry.check }}
{{- $registry := .Values.registry }}
{{- /* Rollbacks are checked too, because Helm keeps a refused upgrade as a revision that you can roll back to. */}}
{{- $hook := dict
  "helm.sh/hook" "pre-install,pre-upgrade,pre-rollback"
  "helm.sh/hook-delete-policy" "before-hook-creation,hook-succeeded" }}
{{- if not $registry.volume }}
{{- /* While hooks run, the release's own ConfigMaps are still the old ones, or do not exist. */}}
{{- include "freightfeed.registryConfigMaps" (list . "check" (merge (dict "helm.sh/hook-weight" "-2") $hook)) }}
{{- end }}
---
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "freightfeed.metadataOf" (list . "check") | nindent 2 }}
  annotations:
    {{- merge (dict "helm.sh/hook-weight" "-1") $hook | toYaml | nindent 4 }}
spec:
  backoffLimit: 0
  activeDeadlineSeconds: 240
  template:
    metadata:
      # No podAnnotations: a sidecar that they inject would keep the Job from ending.
      labels:
        {{- merge (include "freightfeed.selectorOf" (list . "check") | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
    spec:
      restartPolicy: Never
      {{- if not .Values.serviceAccount.create }}
      # A service account that the chart creates does not exist yet when this Job runs at install.
      serviceAccountName: {{ include "freightfeed.serviceAccount" . | quote }}
      {{- end }}
      {{- include "freightfeed.pod" . | nindent 6 }}
      {{- with include "freightfeed.registryContainers" (list . "once") }}
      initContainers:
        {{- . | nindent 8 }}
      {{- end }}
      containers:
        - name: check
          args: [registry, check, --mappings-only]
          {{- include "freightfeed.container" . | nindent 10 }}
          env:
            {{- include "freightfeed.variable" (list "FREIGHTFEED_REGISTRY" (include "freightfeed.registryFolder" .)) | trim | nindent 12 }}
          resources:
            {{- include "freightfeed.resources" $registry.checkResources | nindent 12 }}
          volumeMounts:
            {{- include "freightfeed.registryMount" . | nindent 12 }}
      volumes:
        {{- include "freightfeed.registryVolumes" (list . "check") | nindent 8 }}
        {{- if $registry.initContainers }}
        {{- include "freightfeed.volumes" . | nindent 8 }}
        {{- end }}
{{- end }}
