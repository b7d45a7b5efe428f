apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "freightfeed.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicaCount }}
  # A release that cannot start leaves the old pods working.
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  minReadySeconds: 10
  selector:
    matchLabels:
      {{- include "freightfeed.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "freightfeed.selector" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      annotations:
        kubectl.kubernetes.io/default-container: freightfeed
        {{- if not .Values.registry.volume }}
        # Mappings load at start, so a changed one must roll the pods.
        checksum/registry: {{ include "freightfeed.registryData" . | sha256sum | quote }}
        {{- end }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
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
      containers:
        - name: freightfeed
          args: [run]
          {{- include "freightfeed.container" . | nindent 10 }}
          env:
            {{- include "freightfeed.serviceEnvironment" . | trim | nindent 12 }}
          {{- with .Values.storage.existingSecret }}
          envFrom:
            - secretRef:
                name: {{ quote . }}
          {{- end }}
          ports:
            - name: http
              containerPort: {{ .Values.http.port }}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            {{- toYaml .Values.startupProbe | nindent 12 }}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            {{- toYaml .Values.livenessProbe | nindent 12 }}
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            {{- toYaml .Values.readinessProbe | nindent 12 }}
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          volumeMounts:
            - name: registry
              mountPath: /etc/freightfeed/registry
              readOnly: true
            - name: spool
              mountPath: /var/spool/freightfeed
            {{- include "freightfeed.mounts" . | nindent 12 }}
      volumes:
        - name: registry
          {{- if .Values.registry.volume }}
          {{- toYaml .Values.registry.volume | nindent 10 }}
          {{- else }}
          configMap:
            name: {{ include "freightfeed.fullname" . | quote }}
            items:
              {{- range $path, $_ := .Files.Glob "registry/**" }}
              - key: {{ include "freightfeed.registryKey" $path | quote }}
                path: {{ trimPrefix "registry/" $path | quote }}
              {{- end }}
          {{- end }}
        - name: spool
          {{- .Values.spool.volume | default (dict "emptyDir" dict) | toYaml | nindent 10 }}
        {{- include "freightfeed.volumes" . | nindent 8 }}
