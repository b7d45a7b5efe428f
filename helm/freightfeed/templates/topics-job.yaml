{{- if .Values.topics.create }}
# A hook runs before the release's other objects exist, so it uses none of them.
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ include "freightfeed.fullname" . }}-topics
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "freightfeed.labels" . | nindent 4 }}
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  backoffLimit: 3
  activeDeadlineSeconds: 240
  template:
    metadata:
      labels:
        {{- merge (dict "app.kubernetes.io/component" "topics") (include "freightfeed.selector" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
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
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: 256Mi}
          volumeMounts:
            {{- include "freightfeed.mounts" . | nindent 12 }}
      volumes:
        {{- include "freightfeed.volumes" . | nindent 8 }}
{{- end }}
