# docs/deployment.md explains how to use this chart. Carriers' mappings are not set here: the chart
# deploys the folder that its `registry` symbolic link points to.

image:
  repository: freightfeed
  # Default: the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []
fullnameOverride: ""

# Replicas beyond the number of partitions are idle. With autoscaling, this is the minimum.
# If you use `kubectl scale`, upgrades keep that number until you change this value.
replicaCount: 2

# Adds a replica for each partition whose work is late. It needs KEDA and Prometheus.
autoscaling:
  enabled: false
  # Such as http://prometheus-operated.monitoring:9090.
  prometheusUrl: ""
  # 0 means topics.partitions, which is also the most that is ever used.
  maxReplicas: 0
  # Work is late when it has waited this long.
  waitSeconds: 60
  # An added replica stays for this long after it was last needed.
  scaleDownSeconds: 900
  # Further settings of KEDA's Prometheus trigger, such as authModes, and its credentials.
  metadata: {}
  authenticationRef: {}

# The folders and buckets that files may be read from, such as s3://inbox/edi. At least one is required.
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
  # Without a URL, messages use Avro single-object encoding.
  url: ""
  # `username` and `password`, or `token`. Each names a Secret, as in `token: {name: sr, key: token}`.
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
  # Runs a Job that loads every mapping before each install, upgrade and rollback. If a mapping is
  # broken, Helm stops before it changes anything.
  check: true
  checkResources:
    requests: {cpu: 100m, memory: 256Mi}
    limits: {cpu: 1, memory: 1Gi}
  # For the small containers that copy the mappings from the ConfigMaps into a folder.
  resources:
    requests: {cpu: 10m, memory: 16Mi}
    limits: {cpu: 500m, memory: 64Mi}
  # A volume that holds the mappings, in place of the ConfigMaps, which hold at most 1 MiB.
  # `path`, `initContainers` and `sidecars` can be used only with it.
  volume: {}
  # The folder in that volume that holds carriers/. The path may include a symbolic link that you
  # swap to update the mappings.
  path: ""
  # Your own containers, which mount the volume by the name `registry`. The init containers fill it
  # when a pod starts, and the sidecars keep it up to date.
  initContainers: []
  sidecars: []

# Runs `freightfeed watch`, which announces new files to the service. Each root gets its own pod.
watch:
  # An example is `{name: sftp, root: /mnt/inbox}`. The root must be under `sources`. You can add
  # carrier or keyPattern, intervalSeconds and settleSeconds.
  roots: []
  resources:
    requests: {cpu: 100m, memory: 256Mi}
    limits: {cpu: 1, memory: 1Gi}
  # These override kafka.properties and kafka.secretProperties, to give watch its own Kafka user.
  properties: {}
  secretProperties: {}

# A read-only web site that shows held and quarantined files. It has no sign-in, so the chart makes
# no Ingress for it.
console:
  enabled: false
  # Where your people reach it, such as https://freight.example.com. Alerts and the dashboard
  # link there.
  url: ""
  # Other host names by which browsers may reach it.
  allowedHosts: []
  port: 8470
  resources:
    requests: {cpu: 100m, memory: 256Mi}
    limits: {cpu: 1, memory: 1Gi}
  # These override kafka.properties and kafka.secretProperties, for a Kafka user who may only read.
  properties: {}
  secretProperties: {}

# The scratch disk for the files that are being read.
spool:
  # A volume source, such as `ephemeral`. Default: an emptyDir on the node's disk.
  volume: {}

topics:
  # Run `freightfeed topics create` before each install and upgrade.
  create: false
  # Set it even if you create the topics yourself, because autoscaling uses it as its maximum.
  partitions: 6
  # 0 means three copies, or one on each broker if there are fewer than three brokers.
  replicationFactor: 0
  # For the Job that creates the topics.
  resources:
    requests: {cpu: 100m, memory: 256Mi}
    limits: {cpu: 1, memory: 256Mi}
  # These override kafka.properties and kafka.secretProperties, for a user who may create topics.
  properties: {}
  secretProperties: {}

resources:
  requests:
    cpu: 1
    memory: 1Gi
    # For the spool.
    ephemeral-storage: 10Gi
  limits:
    # The service starts one child process to read files for each of these CPUs. If you remove the
    # limit, set settings.pool_size.
    cpu: 2
    # Allow settings.pool_memory_bytes (1 GiB) for each child process, and 1 GiB for the rest.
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
# Where possible, replicas are spread over nodes that differ in these labels.
topologySpreadKeys: [topology.kubernetes.io/zone, kubernetes.io/hostname]

extraEnv: []
# For sources on a file system, such as an NFS inbox.
extraVolumes: []
extraVolumeMounts: []

podDisruptionBudget:
  enabled: true
  maxUnavailable: 1

networkPolicy:
  # The console always gets a network policy, even if this is false.
  enabled: false
  # Peers that may reach the metrics. Default: the pods of the release's namespace.
  from: []
  # Peers that may reach the console, such as your sign-in proxy. Default: none.
  consoleFrom: []
  # Egress rules for Kafka, storage and the Schema Registry; DNS is added. An empty list allows all.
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
  # Each alert fires above this share, for one carrier over one hour. The three are the shares of
  # files that are quarantined, of invoices in an unexpected namespace, and of invoices with an
  # unreadable value.
  quarantineRatio: 0.02
  namespaceMissRatio: 0.01
  coercionRatio: 0.01
  # Alerts when nobody has dealt with a quarantined file for this long.
  overdueHours: 24
  # Alerts when an announced file has waited this long to be handled.
  delaySeconds: 900
  # Alerts when one of subscriberGroups has left an invoice unread for this long.
  subscriberSeconds: 1800
  # Alerts when git-sync has not synced for this long, or replicas have run different mappings.
  syncStaleSeconds: 900
  # Alerts when a carrier has sent no file for this long. The default allows for a long weekend,
  # and 0 turns the alert off.
  silentHours: 96
  # Overrides silentHours for single carriers, such as `DEMO: 26`.
  silentHoursByCarrier: {}
  # Alerts when a watch's next scan is this long overdue.
  watchLateSeconds: 900

# A ConfigMap for Grafana's dashboard sidecar.
dashboard:
  enabled: false
  # Default: the release's namespace.
  namespace: ""
  labels:
    grafana_dashboard: "1"
  annotations: {}
