# docs/deployment.md is the guide. Mappings are not values: the chart deploys the folder that
# its `registry` link points to.

image:
  repository: freightfeed
  # Default: the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []
fullnameOverride: ""

# Replicas beyond the number of partitions only stand by. With autoscaling, the least number.
# A number set with `kubectl scale` stays until this one changes.
replicaCount: 2

# One more replica for each partition whose work is late. It needs KEDA and Prometheus.
autoscaling:
  enabled: false
  # Such as http://prometheus-operated.monitoring:9090.
  prometheusUrl: ""
  # Never more than topics.partitions, for which 0 stands.
  maxReplicas: 0
  # Work is late when it has waited this long.
  waitSeconds: 60
  # An added replica stays for this long after it was last needed.
  scaleDownSeconds: 900
  # Further settings of KEDA's Prometheus trigger, such as authModes, and its credentials.
  metadata: {}
  authenticationRef: {}

# The roots that files may be read from, such as s3://inbox/edi. At least one is required.
sources: []

# The Kafka group ids of subscribers that must keep reading invoices. An alert fires when one stops.
subscriberGroups: []

kafka:
  bootstrapServers: kafka:9092
  topicPrefix: freight
  # librdkafka properties, such as `security.protocol: SASL_SSL`.
  properties: {}
  # Properties read from Secrets, such as `sasl.password: {name: kafka-user, key: password}`.
  secretProperties: {}

schemaRegistry:
  # Empty: messages use Avro single-object encoding.
  url: ""
  # `username` and `password`, or `token`; each is a Secret's {name, key}.
  credentials: {}

storage:
  # Settings of the storage driver, such as FSSPEC_S3_ENDPOINT_URL.
  env: {}
  # A Secret whose keys become variables, such as AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.
  existingSecret: ""

# Secrets that hold files, such as certificates. Each appears in /etc/freightfeed/secrets/NAME.
secretMounts: []

# The other settings of docs/settings.md, in lower case and without FREIGHTFEED_.
settings:
  # The pods' termination grace period is this plus 60 seconds.
  transaction_timeout_seconds: 600

http:
  host: 0.0.0.0
  port: 9464

registry:
  # Load every mapping in a Job before each install, upgrade and rollback, which a broken one stops.
  check: true
  checkResources:
    requests: {cpu: 100m, memory: 256Mi}
    limits: {cpu: 1, memory: 1Gi}
  # Of the small containers that lay the ConfigMaps' files out as a folder.
  resources:
    requests: {cpu: 10m, memory: 16Mi}
    limits: {cpu: 500m, memory: 64Mi}
  # A volume source in place of the ConfigMaps, which take at most 1 MiB. The rest goes with it.
  volume: {}
  # The folder in it that holds carriers/. It may lead through a link that is swapped.
  path: ""
  # Containers that fill the volume, whose name is `registry`: at start, and from then on.
  initContainers: []
  sidecars: []

# Announces stored files, where no gateway does. Each root gets a pod.
watch:
  # Such as `{name: sftp, root: /mnt/inbox}`, with a root that is under `sources`. Optional:
  # carrier or keyPattern, intervalSeconds and settleSeconds.
  roots: []
  resources:
    requests: {cpu: 100m, memory: 256Mi}
    limits: {cpu: 1, memory: 1Gi}
  # Laid over kafka.properties and kafka.secretProperties, for a user of its own.
  properties: {}
  secretProperties: {}

# The read-only site. It has no sign-in, and the chart gives it no ingress.
console:
  enabled: false
  # Where your people reach it, such as https://freight.example.com. Alerts and the dashboard
  # link there.
  url: ""
  # Further names that requests may give as their Host.
  allowedHosts: []
  port: 8470
  resources:
    requests: {cpu: 100m, memory: 256Mi}
    limits: {cpu: 1, memory: 1Gi}
  # Laid over kafka.properties and kafka.secretProperties, for a user who may only read.
  properties: {}
  secretProperties: {}

spool:
  # A volume source, such as `ephemeral`. Default: an emptyDir on the node's disk.
  volume: {}

topics:
  # Run `freightfeed topics create` before each install and upgrade.
  create: false
  # It caps the working replicas and autoscaling, so state it even if you create the topics.
  partitions: 6
  # 0: three, or as many brokers as there are.
  replicationFactor: 0
  # Of the Job that creates them.
  resources:
    requests: {cpu: 100m, memory: 256Mi}
    limits: {cpu: 1, memory: 256Mi}
  # Laid over kafka.properties and kafka.secretProperties, for a user who may create topics.
  properties: {}
  secretProperties: {}

resources:
  requests:
    cpu: 1
    memory: 1Gi
    # For the spool.
    ephemeral-storage: 10Gi
  limits:
    # The pool has a child for each of these CPUs. Without a limit, set settings.pool_size.
    cpu: 2
    # settings.pool_memory_bytes (1 GiB) for each child, and 1 GiB for the rest.
    memory: 3Gi

startupProbe:
  periodSeconds: 2
  timeoutSeconds: 5
  failureThreshold: 60
livenessProbe:
  periodSeconds: 20
  timeoutSeconds: 10
  failureThreshold: 3
readinessProbe:
  periodSeconds: 10
  timeoutSeconds: 10
  failureThreshold: 3

serviceAccount:
  create: true
  # Default: the release's full name, or `default` when none is created.
  name: ""
  annotations: {}

podSecurityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile:
    type: RuntimeDefault
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]

podAnnotations: {}
podLabels: {}
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}
# Replicas prefer to differ in each of these node labels.
topologySpreadKeys: [topology.kubernetes.io/zone, kubernetes.io/hostname]

extraEnv: []
# For sources on a file system, such as an NFS inbox.
extraVolumes: []
extraVolumeMounts: []

podDisruptionBudget:
  enabled: true
  maxUnavailable: 1

networkPolicy:
  # The console gets its policy, with `consoleFrom`, even without this.
  enabled: false
  # Peers that may reach the metrics. Default: the pods of the release's namespace.
  from: []
  # Peers that may reach the console, such as your sign-in proxy. Default: none.
  consoleFrom: []
  # Egress rules for Kafka, storage and the Schema Registry; DNS is added. Empty: no restriction.
  egress: []

# These two need the Prometheus Operator. `labels` are what your Prometheus selects them by.
serviceMonitor:
  enabled: false
  labels: {}
  interval: 30s
prometheusRule:
  enabled: false
  labels: {}
  # Added to every alert, for routing.
  alertLabels: {}
  # Where your people read docs/runbook.md. The alerts and the dashboard link there.
  runbookUrl: docs/runbook.md
  # Names of alerts to leave out.
  disabled: []
  # Shares of a carrier's files, and of its invoices, over an hour.
  quarantineRatio: 0.02
  namespaceMissRatio: 0.01
  coercionRatio: 0.01
  # An open quarantine is overdue after this long.
  overdueHours: 24
  # The longest that an arrival may wait for its outcome.
  delaySeconds: 900
  # The longest that a published invoice may wait for one of subscriberGroups.
  subscriberSeconds: 1800
  # The longest that git-sync may go without a successful sync, and replicas' mappings may differ.
  syncStaleSeconds: 900
  # Four days outlast a long weekend. 0 never alerts.
  silentHours: 96
  # The same for single carriers, such as `DEMO: 26`.
  silentHoursByCarrier: {}
  # The longest that a watch may take over a scan, beyond its interval.
  watchLateSeconds: 900

# A ConfigMap for Grafana's dashboard sidecar.
dashboard:
  enabled: false
  # Default: the release's.
  namespace: ""
  labels:
    grafana_dashboard: "1"
  annotations: {}
