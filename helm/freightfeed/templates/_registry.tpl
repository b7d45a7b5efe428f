{{/*
How the mappings reach the pods. A ConfigMap's key cannot hold a path, and listing the paths as a
volume's `items` would restart the pods whenever a file is added. So the key `index` lists the paths,
and a small container copies each file to its path. With `registry.volume`, the user's own containers
do that job.

`kubectl apply` copies each object into an annotation of at most 256 KiB, so the keys are spread
over several ConfigMaps. Pods mount a fixed number of them, of which only the first must exist.
Kubernetes updates the ConfigMaps one by one, so a pod can briefly see a mix of old and new. To
detect that, each key is named after a hash of its content. A pod that finds all the keys in an
index has exactly that index's files.
*/}}

{{/* Takes the context and a component, which is empty for the release's own ConfigMaps. */}}
{{- define "freightfeed.registryNames" -}}
{{- $first := ternary (include "freightfeed.fullname" (index . 0)) (include "freightfeed.nameOf" .) (empty (index . 1)) -}}
- {{ quote $first }}
{{- range untilStep 2 9 1 }}
- {{ printf "%s-mappings-%d" $first . | quote }}
{{- end }}
{{- end -}}

{{/*
Takes the context and a map, in which it sets `index` and `keys`. Mappings are stored as readable
text. Other files, such as XSDs, are stored as binary data, because a mapping's version is a hash of
their exact bytes. Files are cut into pieces, since one may be too large for a ConfigMap.
*/}}
{{- define "freightfeed.registryKeys" -}}
{{- $files := (index . 0).Files -}}
{{- $pieceSize := 65536 -}}
{{- $lines := list -}}
{{- $keys := dict -}}
{{- $size := 0 -}}
{{- range $path, $_ := $files.Glob "registry/**" -}}
  {{- $content := $files.Get $path -}}
  {{- $size = add $size (len $content) -}}
  {{- $isText := and (has (ext $path) (list ".yaml" ".yml")) (le (len (toJson $content)) $pieceSize) -}}
  {{- $stored := ternary $content (b64enc $content) $isText -}}
  {{- $names := list -}}
  {{- range $start := untilStep 0 (max 1 (len $stored) | int) $pieceSize -}}
    {{- $piece := substr $start (add $start $pieceSize | int) $stored -}}
    {{- $name := printf "%s-%s" (sha256sum $piece | trunc 12) (regexReplaceAll "[^A-Za-z0-9._-]" (base $path) "_") -}}
    {{- $_ := set $keys $name (list (ternary "data" "binaryData" $isText) $piece) -}}
    {{- $names = append $names $name -}}
  {{- end -}}
  {{- $lines = append $lines (printf "%s %s\n" (join "," $names) (trimPrefix "registry/" $path)) -}}
{{- end -}}
{{- if gt $size 1048576 -}}
  {{- fail "the registry is larger than 1 MiB, which Helm may be unable to store; set registry.volume" -}}
{{- end -}}
{{- $_ := set (index . 1) "index" (join "" $lines) -}}
{{- $_ := set (index . 1) "keys" $keys -}}
{{- end -}}

{{/* Takes the context, a component as for the names, and the ConfigMaps' annotations. */}}
{{- define "freightfeed.registryConfigMaps" -}}
{{- $context := index . 0 -}}
{{- $annotations := index . 2 -}}
{{- if not ($context.Files.Glob "registry/carriers/*.{yaml,yml}") -}}
  {{- fail "no mappings in the chart's registry/carriers; point its `registry` link at your registry" -}}
{{- end -}}
{{- $registry := dict -}}
{{- include "freightfeed.registryKeys" (list $context $registry) -}}
{{- $parts := list (dict "data" (dict "index" $registry.index)) -}}
{{- $used := len (toJson $registry.index) -}}
{{- range $name, $key := $registry.keys -}}
  {{- $size := add (len $name) (len (toJson (last $key))) 4 -}}
  {{- if gt (add $used $size) 250000 -}}
    {{- $parts = append $parts dict -}}
    {{- $used = 0 -}}
  {{- end -}}
  {{- $used = add $used $size -}}
  {{- $_ := set (last $parts) (first $key) (set (get (last $parts) (first $key) | default dict) $name (last $key)) -}}
{{- end -}}
{{- $names := include "freightfeed.registryNames" . | fromYamlArray -}}
{{- if gt (len $parts) (len $names) -}}
  {{- fail (printf "the registry does not fit in %d ConfigMaps; set registry.volume" (len $names)) -}}
{{- end -}}
{{- range $number, $part := $parts }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "freightfeed.metadataNamed" (list $context (index $names $number)) | nindent 2 }}
  {{- with $annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{ toYaml $part }}
{{- /* Helm trims the end of each object, which must not be the end of a file. */}}
immutable: false
{{- end }}
{{- end -}}

{{/* A path, since a mount's subPath would not follow a link that is swapped. */}}
{{- define "freightfeed.registryFolder" -}}
{{- $path := ternary "current" .Values.registry.path (empty .Values.registry.volume) -}}
{{- printf "/etc/freightfeed/registry/%s" $path | clean -}}
{{- end -}}

{{- define "freightfeed.registryMount" -}}
- name: registry
  mountPath: /etc/freightfeed/registry
  readOnly: true
{{- end -}}

{{/* Takes the context and a component as for the names. */}}
{{- define "freightfeed.registryVolumes" -}}
{{- $volume := (index . 0).Values.registry.volume -}}
- name: registry
  {{- $volume | default (dict "emptyDir" dict) | toYaml | nindent 2 }}
{{- if not $volume }}
- name: registry-keys
  projected:
    sources:
      {{- range $number, $name := include "freightfeed.registryNames" . | fromYamlArray }}
      - configMap: {name: {{ quote $name }}, optional: {{ gt $number 0 }}}
      {{- end }}
{{- end }}
{{- end -}}

{{/* Takes the context, and `once` for the init containers or `follow` for the sidecars. */}}
{{- define "freightfeed.registryContainers" -}}
{{- $ := index . 0 -}}
{{- $mode := index . 1 -}}
{{- if $.Values.registry.volume -}}
{{- with get $.Values.registry (ternary "initContainers" "sidecars" (eq $mode "once")) }}{{ toYaml . }}{{ end -}}
{{- else -}}
- name: registry-{{ $mode }}
  command:
    {{- include "freightfeed.arguments" (list "sh" "-c" ($.Files.Get "files/lay-out-registry.sh") "lay-out-registry") | nindent 4 }}
  args: [/keys, /registry, {{ $mode }}]
  {{- include "freightfeed.container" $ | nindent 2 }}
  resources:
    {{- include "freightfeed.resources" $.Values.registry.resources | nindent 4 }}
  volumeMounts:
    - {name: registry-keys, mountPath: /keys, readOnly: true}
    - {name: registry, mountPath: /registry}
{{- end -}}
{{- end -}}
