{{- if .Values.topics.create }}
# A hook runs before the release's other objects exist, so it uses none of them. A rollback does
# not wait for it, since the topics exist by then and each replica verifies them as it starts.
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "freightfeed.metadataOf" (list . "topics") | nindent 2 }}
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  backoffLimit: 3
  activeDeadlineSeconds: 240
  template:
    metadata:
      labels:
        {{- merge (include "freightfeed.selectorOf" (list . "topics") | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
    spec:
      restartPolicy: Never
      {{- include "freightfeed.pod" . | nindent 6 }}
      containers:
        - name: topics
          args:
            - topics
            - create
            - --partitions={{ .Values.topics.partitions }}
            {{- with .Values.topics.replicationFactor }}
            - --replication-factor={{ . }}
            {{- end }}
          {{- include "freightfeed.container" . | nindent 10 }}
          env:
            {{- include "freightfeed.environment" (list .Values .Values.topics) | trim | nindent 12 }}
          resources:
            {{- include "freightfeed.resources" .Values.topics.resources | nindent 12 }}
          volumeMounts:
            {{- include "freightfeed.mounts" . | nindent 12 }}
      volumes:
        {{- include "freightfeed.volumes" . | nindent 8 }}
{{- end }}
