{{- if not .Values.registry.volume }}
{{- range $key := list "path" "initContainers" "sidecars" }}
  {{- if get $.Values.registry $key }}{{ fail (printf "registry.%s needs registry.volume" $key) }}{{ end }}
{{- end }}
{{- include "freightfeed.registryConfigMaps" (list . "" dict) }}
{{- end }}
