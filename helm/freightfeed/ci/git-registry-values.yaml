# An example in which git-sync copies the mappings into each pod, from the folder registry/ of a git
# repository, and keeps them up to date.
sources: [s3://inbox]
registry:
  volume: {emptyDir: {}}
  path: current/registry
  initContainers:
    - &sync
      name: clone
      image: images.example.com/git-sync:v4
      args: [--one-time]
      env:
        - {name: GITSYNC_REPO, value: "https://git.example.com/freight/mappings.git"}
        - {name: GITSYNC_REF, value: main}
        - {name: GITSYNC_ROOT, value: /git}
        - {name: GITSYNC_LINK, value: current}
      volumeMounts:
        - {name: registry, mountPath: /git}
        - {name: tmp, mountPath: /tmp}
      resources:
        requests: {cpu: 10m, memory: 64Mi}
        limits: {cpu: 500m, memory: 256Mi}
      securityContext:
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities: {drop: [ALL]}
  sidecars:
    - <<: *sync
      name: sync
      args: [--period=30s, --max-failures=-1, "--http-bind=:9465", --http-metrics]
      # The chart scrapes a port of this name, and alerts when the syncs stop.
      ports: [{name: git-sync, containerPort: 9465}]
