{{/*
An environment variable. Takes a name and a value. toJson keeps a large number from being written
with an exponent. Each $ is doubled, because Kubernetes would otherwise expand $(NAME).
*/}}
{{- define "freightfeed.variable" -}}
{{- $value := index . 1 }}
- name: {{ index . 0 | quote }}
  value: {{ ternary $value (toJson $value) (kindIs "string" $value) | replace "$" "$$" | quote }}
{{- end -}}

{{/* An environment variable from a Secret. Takes a name and the Secret's {name, key}. */}}
{{- define "freightfeed.secretVariable" }}
- name: {{ index . 0 | quote }}
  valueFrom:
    secretKeyRef: {{ index . 1 | toJson }}
{{- end -}}

{{/* Kafka's variables. Takes the values, and a map whose `properties` and `secretProperties` override those under `kafka`. */}}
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

{{/* Several environment variables. Takes a map of names and values, and leaves out the empty ones. */}}
{{- define "freightfeed.variables" -}}
{{- range $name, $value := . -}}
  {{- if toString $value }}{{ include "freightfeed.variable" (list $name $value) }}{{ end -}}
{{- end -}}
{{- end -}}

{{/* The variables of a pod that decodes messages. Takes the values, Kafka's overrides, and further variables. */}}
{{- define "freightfeed.readerEnvironment" -}}
{{- $values := index . 0 -}}
{{- include "freightfeed.variables" (merge (dict "FREIGHTFEED_SCHEMA_REGISTRY_URL" $values.schemaRegistry.url) (index . 2)) -}}
{{- range $name, $secret := $values.schemaRegistry.credentials -}}
  {{- include "freightfeed.secretVariable" (list (printf "FREIGHTFEED_SCHEMA_REGISTRY_%s" (upper $name)) $secret) -}}
{{- end -}}
{{- include "freightfeed.environment" . -}}
{{- end -}}

{{/* The `env` and `envFrom` of a pod that also reads storage and serves metrics. It takes the same arguments. */}}
{{- define "freightfeed.storageEnvironment" -}}
{{- $values := index . 0 -}}
{{- $plain := dict
  "FREIGHTFEED_SOURCES" (join "," $values.sources)
  "FREIGHTFEED_HTTP_HOST" $values.http.host
  "FREIGHTFEED_HTTP_PORT" $values.http.port -}}
env:
  {{- include "freightfeed.readerEnvironment" (list $values (index . 1) (merge $plain (index . 2) $values.storage.env)) | trim | nindent 2 }}
{{- with $values.storage.existingSecret }}
envFrom:
  - secretRef:
      name: {{ quote . }}
{{- end }}
{{- end -}}

{{/* A container's arguments, from a list. Each $ is doubled, as in a variable. */}}
{{- define "freightfeed.arguments" -}}
{{- toYaml . | replace "$" "$$" -}}
{{- end -}}
