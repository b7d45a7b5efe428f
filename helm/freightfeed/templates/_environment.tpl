{{/*
Takes a name and a value. toJson keeps a large number out of exponent form, and Kubernetes
would expand a lone $.
*/}}
{{- define "freightfeed.variable" -}}
{{- $value := index . 1 }}
- name: {{ index . 0 | quote }}
  value: {{ ternary $value (toJson $value) (kindIs "string" $value) | replace "$" "$$" | quote }}
{{- end -}}

{{/* Takes a name and a Secret's {name, key}. */}}
{{- define "freightfeed.secretVariable" }}
- name: {{ index . 0 | quote }}
  valueFrom:
    secretKeyRef: {{ index . 1 | toJson }}
{{- end -}}

{{/* Takes the values and a map whose `properties` and `secretProperties` override Kafka's. */}}
{{- define "freightfeed.environment" -}}
{{- $values := index . 0 -}}
{{- $properties := dict -}}
{{- range $layer := list $values.kafka (index . 1) -}}
  {{- range $key, $template := dict "properties" "freightfeed.variable" "secretProperties" "freightfeed.secretVariable" -}}
    {{- range $property, $value := get $layer $key | default dict -}}
      {{- $name := printf "FREIGHTFEED_KAFKA__%s" ($property | replace "." "_" | upper) -}}
      {{- $_ := set $properties $name (include $template (list $name $value)) -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
{{- include "freightfeed.variable" (list "FREIGHTFEED_BOOTSTRAP_SERVERS" $values.kafka.bootstrapServers) -}}
{{- include "freightfeed.variable" (list "FREIGHTFEED_TOPIC_PREFIX" $values.kafka.topicPrefix) -}}
{{- range $properties }}{{ . }}{{ end -}}
{{- range $name, $value := $values.settings -}}
  {{- include "freightfeed.variable" (list (printf "FREIGHTFEED_%s" (upper $name)) $value) -}}
{{- end -}}
{{- with $values.extraEnv }}{{ toYaml . | nindent 0 }}{{ end -}}
{{- end -}}

{{- define "freightfeed.serviceEnvironment" -}}
{{- $plain := dict
  "FREIGHTFEED_REGISTRY" "/etc/freightfeed/registry"
  "FREIGHTFEED_SPOOL_DIR" "/var/spool/freightfeed"
  "FREIGHTFEED_SOURCES" (join "," .Values.sources)
  "FREIGHTFEED_HTTP_HOST" .Values.http.host
  "FREIGHTFEED_HTTP_PORT" .Values.http.port
  "FREIGHTFEED_SCHEMA_REGISTRY_URL" .Values.schemaRegistry.url -}}
{{- range $name, $value := merge $plain .Values.storage.env -}}
  {{- if toString $value }}{{ include "freightfeed.variable" (list $name $value) }}{{ end -}}
{{- end -}}
{{- range $name, $secret := .Values.schemaRegistry.credentials -}}
  {{- include "freightfeed.secretVariable" (list (printf "FREIGHTFEED_SCHEMA_REGISTRY_%s" (upper $name)) $secret) -}}
{{- end -}}
{{- include "freightfeed.environment" (list .Values dict) -}}
{{- end -}}
