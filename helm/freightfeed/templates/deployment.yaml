{{- if not .Values.sources }}
  {{- fail "sources is empty; name the roots that files may be read from, such as s3://inbox" }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "freightfeed.metadata" . | nindent 2 }}
  annotations:
    freightfeed/replica-count: {{ include "freightfeed.askedReplicas" . | quote }}
spec:
  {{- if not .Values.autoscaling.enabled }}
  replicas: {{ include "freightfeed.replicas" . }}
  {{- end }}
  # A release that cannot start leaves the old pods working.
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  minReadySeconds: 10
  selector:
    matchLabels:
      {{- include "freightfeed.selector" . | nindent 6 }}
  template:
    metadata:
      {{- include "freightfeed.podMetadata" (list . (include "freightfeed.selector" .)) | nindent 6 }}
    spec:
      serviceAccountName: {{ include "freightfeed.serviceAccount" . | quote }}
      # SIGTERM lets an open transaction finish.
      terminationGracePeriodSeconds: {{ add (int .Values.settings.transaction_timeout_seconds) 60 }}
      {{- include "freightfeed.pod" . | nindent 6 }}
      {{- with .Values.topologySpreadKeys }}
      topologySpreadConstraints:
        {{- range . }}
        - topologyKey: {{ quote . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "freightfeed.selector" $ | nindent 14 }}
        {{- end }}
      {{- end }}
      {{- with include "freightfeed.registryContainers" (list . "once") }}
      initContainers:
        {{- . | nindent 8 }}
      {{- end }}
      containers:
        - name: freightfeed
          args: [run]
          {{- include "freightfeed.container" . | nindent 10 }}
          {{- $folders := dict "FREIGHTFEED_REGISTRY" (include "freightfeed.registryFolder" .) "FREIGHTFEED_SPOOL_DIR" "/var/spool/freightfeed" }}
          {{- $groups := dict "FREIGHTFEED_SUBSCRIBER_GROUPS" (join "," .Values.subscriberGroups) }}
          {{- include "freightfeed.storageEnvironment" (list .Values dict (merge $folders $groups)) | nindent 10 }}
          ports:
            - name: http
              containerPort: {{ .Values.http.port }}
          {{- include "freightfeed.probes" (list .Values "/readyz") | nindent 10 }}
          resources:
            {{- include "freightfeed.resources" .Values.resources | nindent 12 }}
          volumeMounts:
            {{- include "freightfeed.registryMount" . | nindent 12 }}
            - name: spool
              mountPath: /var/spool/freightfeed
            {{- include "freightfeed.mounts" . | nindent 12 }}
        {{- include "freightfeed.registryContainers" (list . "follow") | nindent 8 }}
      volumes:
        {{- include "freightfeed.registryVolumes" (list . "") | nindent 8 }}
        - name: spool
          {{- .Values.spool.volume | default (dict "emptyDir" dict) | toYaml | nindent 10 }}
        {{- include "freightfeed.volumes" . | nindent 8 }}
