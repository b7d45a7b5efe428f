# An example with every optional feature turned on.
image: {repository: images.example.com/freightfeed, tag: "0.3.0", pullPolicy: Always}
imagePullSecrets: [{name: images}]
replicaCount: 3
autoscaling:
  enabled: true
  prometheusUrl: https://prometheus.example.com
  maxReplicas: 8
  metadata: {authModes: bearer}
  authenticationRef: {name: prometheus-reader}
sources: [s3://inbox/edi, /mnt/gateway/inbox]
subscriberGroups: [payments, audit.rates]
kafka:
  bootstrapServers: kafka-0.example.com:9093,kafka-1.example.com:9093
  properties:
    security.protocol: SASL_SSL
    sasl.mechanism: SCRAM-SHA-512
    sasl.username: freightfeed
    ssl.ca.location: /etc/freightfeed/secrets/kafka-ca/ca.crt
  secretProperties:
    sasl.password: {name: kafka-user, key: password}
schemaRegistry:
  url: https://schemas.example.com
  credentials:
    username: {name: schema-registry, key: username}
    password: {name: schema-registry, key: password}
storage:
  env: {FSSPEC_S3_ENDPOINT_URL: "https://minio.example.com:9000"}
  existingSecret: inbox-reader
secretMounts: [kafka-ca]
settings:
  transaction_timeout_seconds: 840
  max_file_bytes: 8589934592
  schema_registry_register: false
watch:
  roots:
    - {name: gateway, root: /mnt/gateway/inbox, settleSeconds: 120}
    - {name: demo, root: s3://inbox/edi/demo, carrier: DEMO, intervalSeconds: 300}
console:
  enabled: true
  url: https://freight.example.com
  properties: {sasl.username: console}
  secretProperties:
    sasl.password: {name: kafka-console, key: password}
spool:
  volume:
    ephemeral:
      volumeClaimTemplate:
        spec:
          accessModes: [ReadWriteOnce]
          resources: {requests: {storage: 50Gi}}
topics:
  create: true
  partitions: 12
  replicationFactor: 3
  properties: {sasl.username: admin}
  secretProperties:
    sasl.password: {name: kafka-admin, key: password}
serviceAccount:
  annotations: {example.com/role: inbox-reader}
podAnnotations: {example.com/owner: freight-audit}
podLabels: {team: freight-audit}
priorityClassName: business
nodeSelector: {kubernetes.io/os: linux}
tolerations: [{key: batch, operator: Exists}]
affinity:
  nodeAffinity:
    requiredDuringSchedulingIgnoredDuringExecution:
      nodeSelectorTerms:
        - matchExpressions: [{key: disk, operator: In, values: [ssd]}]
extraEnv: [{name: TZ, value: UTC}]
extraVolumes: [{name: gateway, persistentVolumeClaim: {claimName: gateway, readOnly: true}}]
extraVolumeMounts: [{name: gateway, mountPath: /mnt/gateway, readOnly: true}]
networkPolicy:
  enabled: true
  from: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: monitoring}}}]
  consoleFrom: [{podSelector: {matchLabels: {app.kubernetes.io/name: sign-in}}}]
  egress: [{ports: [{port: 9093}, {port: 9000}, {port: 443}]}]
serviceMonitor: {enabled: true, labels: {release: prometheus}}
prometheusRule:
  enabled: true
  labels: {release: prometheus}
  alertLabels: {team: freight-audit}
  runbookUrl: https://docs.example.com/freightfeed/runbook
  silentHoursByCarrier: {DEMO: 26, SAP_IDOC: 0}
dashboard: {enabled: true, namespace: monitoring, annotations: {grafana_folder: Freight}}
