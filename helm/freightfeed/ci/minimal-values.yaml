# The smallest example that works: one replica, with every optional feature turned off.
replicaCount: 1
sources: [s3://inbox]
serviceAccount: {create: false}
podDisruptionBudget: {enabled: false}
topologySpreadKeys: []
