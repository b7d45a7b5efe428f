{{- if .Values.console.enabled }}
{{- $config := .Values.console }}
{{- $name := include "freightfeed.nameOf" (list . "console") }}
{{- $selector := include "freightfeed.selectorOf" (list . "console") }}
{{- $hosts := list $name (printf "%s.%s.svc" $name .Release.Namespace) }}
{{- with $config.url }}{{ $hosts = append $hosts (urlParse .).hostname }}{{ end }}
{{- $arguments := list "console" (printf "--host=%s" .Values.http.host) (printf "--port=%d" (int $config.port)) }}
{{- range concat $hosts $config.allowedHosts | uniq }}
  {{- $arguments = append $arguments (printf "--allow-host=%s" .) }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "freightfeed.metadataOf" (list . "console") | nindent 2 }}
spec:
  # `replicas` is left at its default of 1. Stating it would make upgrades fail after `kubectl scale`.
  selector:
    matchLabels:
      {{- $selector | nindent 6 }}
  template:
    metadata:
      {{- include "freightfeed.podMetadata" (list . $selector) | nindent 6 }}
    spec:
      serviceAccountName: {{ include "freightfeed.serviceAccount" . | quote }}
      {{- include "freightfeed.pod" . | nindent 6 }}
      {{- with include "freightfeed.registryContainers" (list . "once") }}
      initContainers:
        {{- . | nindent 8 }}
      {{- end }}
      containers:
        - name: freightfeed
          args:
            {{- include "freightfeed.arguments" $arguments | nindent 12 }}
          {{- include "freightfeed.container" . | nindent 10 }}
          {{- $folders := dict "FREIGHTFEED_REGISTRY" (include "freightfeed.registryFolder" .) "FREIGHTFEED_SPOOL_DIR" "/tmp" }}
          env:
            {{- include "freightfeed.readerEnvironment" (list .Values $config $folders) | trim | nindent 12 }}
          ports:
            - name: http
              containerPort: {{ $config.port }}
          {{- include "freightfeed.probes" (list .Values "/healthz") | nindent 10 }}
          resources:
            {{- include "freightfeed.resources" $config.resources | nindent 12 }}
          volumeMounts:
            {{- include "freightfeed.registryMount" . | nindent 12 }}
            {{- include "freightfeed.mounts" . | nindent 12 }}
        {{- include "freightfeed.registryContainers" (list . "follow") | nindent 8 }}
      volumes:
        {{- include "freightfeed.registryVolumes" (list . "") | nindent 8 }}
        {{- include "freightfeed.volumes" . | nindent 8 }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "freightfeed.metadataOf" (list . "console") | nindent 2 }}
    app.kubernetes.io/component: console
spec:
  selector:
    {{- $selector | nindent 4 }}
  ports:
    - name: http
      port: {{ $config.port }}
      targetPort: http
{{- end }}
