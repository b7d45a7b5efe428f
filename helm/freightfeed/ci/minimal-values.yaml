# The least that works: one replica, with all that is optional off.
replicaCount: 1
sources: [s3://inbox]
serviceAccount: {create: false}
podDisruptionBudget: {enabled: false}
topologySpreadKeys: []
