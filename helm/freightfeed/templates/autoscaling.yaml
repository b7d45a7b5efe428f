{{- if .Values.autoscaling.enabled }}
{{- $config := .Values.autoscaling }}
{{- $ours := include "freightfeed.series" . }}
{{- $least := int .Values.replicaCount }}
{{- $most := min .Values.topics.partitions ($config.maxReplicas | default .Values.topics.partitions) }}
{{- if or (lt $least 1) (gt $least $most) }}
  {{- fail (printf "with autoscaling, replicaCount is the least number of replicas: from 1 to %d here" $most) }}
{{- end }}
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  {{- include "freightfeed.metadata" . | nindent 2 }}
spec:
  scaleTargetRef:
    name: {{ include "freightfeed.fullname" . | quote }}
  minReplicaCount: {{ $least }}
  maxReplicaCount: {{ $most }}
  advanced:
    horizontalPodAutoscalerConfig:
      # KEDA's default name adds a prefix, which could make the name too long.
      name: {{ include "freightfeed.fullname" . | quote }}
      behavior:
        # Scale down slowly, because a partition that moves must read its current files again.
        scaleDown:
          stabilizationWindowSeconds: {{ int $config.scaleDownSeconds }}
  triggers:
    # The query gives the number of replicas. Kafka's lag would count transactions' markers and
    # miss the files set aside. In an outage, more replicas would only wait too.
    - type: prometheus
      metricType: AverageValue
      {{- with $config.authenticationRef }}
      authenticationRef: {{ toJson . }}
      {{- end }}
      metadata:
        {{- with omit $config.metadata "serverAddress" "threshold" "query" }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
        serverAddress: {{ required "autoscaling needs autoscaling.prometheusUrl" $config.prometheusUrl | quote }}
        threshold: "1"
        query: |-
          {{ $least }} + (
            count(
              max by (partition) (max_over_time(freightfeed_waiting_seconds{ {{- $ours }}, loop="worker"}[2m])) > {{ int $config.waitSeconds }}
              unless on () min_over_time(freightfeed_dependency_up{ {{- $ours }}}[2m]) == 0
            )
            or vector(0)
          )
{{- end }}
