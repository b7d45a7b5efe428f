{{/* A ConfigMap key cannot hold a path; the hash keeps files of one name apart. */}}
{{- define "freightfeed.registryKey" -}}
{{- printf "%s-%s" (sha256sum . | trunc 8) (regexReplaceAll "[^A-Za-z0-9._-]" (base .) "_") -}}
{{- end -}}

{{/* Files other than mappings, such as XSDs, keep their bytes: a mapping's version hashes them. */}}
{{- define "freightfeed.registryData" -}}
{{- if not (.Files.Glob "registry/carriers/*.{yaml,yml}") -}}
  {{- fail "no mappings in the chart's registry/carriers; point its `registry` link at your registry" -}}
{{- end -}}
{{- $text := dict -}}
{{- $binary := dict -}}
{{- $size := 0 -}}
{{- range $path, $_ := .Files.Glob "registry/**" -}}
  {{- $content := $.Files.Get $path -}}
  {{- $key := include "freightfeed.registryKey" $path -}}
  {{- $size = add $size (len $content) -}}
  {{- if has (ext $path) (list ".yaml" ".yml") -}}
    {{- $_ := set $text $key $content -}}
  {{- else -}}
    {{- $_ := set $binary $key (b64enc $content) -}}
  {{- end -}}
{{- end -}}
{{- if gt $size 1048576 -}}
  {{- fail "the registry passes a ConfigMap's 1 MiB; set registry.volume" -}}
{{- end -}}
{{- with $binary }}binaryData: {{ toJson . }}{{ end }}
{{ toYaml (dict "data" $text) }}
{{- end -}}
