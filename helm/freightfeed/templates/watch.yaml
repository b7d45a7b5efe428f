{{- $names := list }}
{{- range $watch := .Values.watch.roots }}
{{- if has .name $names }}{{ fail (printf "watch.roots has two named %s" .name) }}{{ end }}
{{- if and .carrier .keyPattern }}{{ fail (printf "watch %s: give carrier or keyPattern, not both" .name) }}{{ end }}
{{- $names = append $names .name }}
{{- $selector := printf "%s\nwatch: %q" (include "freightfeed.selectorOf" (list $ "watch")) .name }}
{{- $arguments := list "watch" (printf "--http-port=%d" (int $.Values.http.port)) }}
{{- range $key, $option := dict "carrier" "carrier" "keyPattern" "key-pattern" "intervalSeconds" "interval" "settleSeconds" "settle" }}
  {{- if hasKey $watch $key }}
    {{- $arguments = append $arguments (printf "--%s=%v" $option (get $watch $key)) }}
  {{- end }}
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "freightfeed.metadataNamed" (list $ (printf "%s-watch-%s" (include "freightfeed.fullname" $) .name)) | nindent 2 }}
spec:
  # A second pod would only repeat the announcements. One is Kubernetes' default, and stating it
  # would make an upgrade fail after `kubectl scale`.
  strategy: {type: Recreate}
  selector:
    matchLabels:
      {{- $selector | nindent 6 }}
  template:
    metadata:
      {{- include "freightfeed.podMetadata" (list $ $selector) | nindent 6 }}
    spec:
      serviceAccountName: {{ include "freightfeed.serviceAccount" $ | quote }}
      {{- include "freightfeed.pod" $ | nindent 6 }}
      containers:
        - name: freightfeed
          args:
            {{- include "freightfeed.arguments" (append $arguments .root) | nindent 12 }}
          {{- include "freightfeed.container" $ | nindent 10 }}
          {{- $folders := dict "FREIGHTFEED_SPOOL_DIR" "/tmp" }}
          {{- include "freightfeed.storageEnvironment" (list $.Values $.Values.watch $folders) | nindent 10 }}
          ports:
            - name: http
              containerPort: {{ $.Values.http.port }}
          {{- include "freightfeed.probes" (list $.Values "/readyz") | nindent 10 }}
          resources:
            {{- include "freightfeed.resources" $.Values.watch.resources | nindent 12 }}
          volumeMounts:
            {{- include "freightfeed.mounts" $ | nindent 12 }}
      volumes:
        {{- include "freightfeed.volumes" $ | nindent 8 }}
{{- end }}
