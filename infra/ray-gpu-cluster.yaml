# A Ray cluster with GPU nodes, for KubeRay 1.6 or later. docs/sweep.md says how to use it.
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: debatewatch-state}
spec:
  accessModes: [ReadWriteMany]
  resources: {requests: {storage: 500Gi}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: debatewatch-ray}
data:
  # Ray skips its probe of cloud metadata only if it finds this file in the home folder.
  ray_bootstrap_config.yaml: "{}"
---
apiVersion: ray.io/v1
kind: RayCluster
metadata: {name: debatewatch}
spec:
  rayVersion: "2.60.0"
  # KubeRay makes the token, keeps it in a Secret, and gives it to every node.
  authOptions: {mode: token}
  headGroupSpec:
    rayStartParams: {disable-usage-stats: "true"}
    template:
      spec: &pod
        securityContext: {fsGroup: 1000}
        volumes:
          - {name: state, persistentVolumeClaim: {claimName: debatewatch-state}}
          - {name: bootstrap, configMap: {name: debatewatch-ray}}
        containers:
          - &node
            name: ray
            image: debatewatch-train # Replace with your build of infra/Dockerfile.
            env:
              - {name: HF_HOME, value: /state/hub}
              - {name: DEBATEWATCH_CACHE, value: /state/cache}
              - name: HF_TOKEN
                valueFrom: {secretKeyRef: {name: huggingface, key: token, optional: true}}
              - {name: RAY_USAGE_STATS_ENABLED, value: "0"}
              - {name: RAY_USAGE_STATS_REPORT_URL, value: disabled}
              - {name: AWS_EC2_METADATA_DISABLED, value: "true"}
            volumeMounts:
              - {name: state, mountPath: /state}
              - name: bootstrap
                mountPath: /home/monitor/ray_bootstrap_config.yaml
                subPath: ray_bootstrap_config.yaml
            # Retrieval runs here, on CPUs.
            resources: {limits: {cpu: 32, memory: 128Gi}}
  workerGroupSpecs:
    - groupName: gpus
      # Set this to the GPUs that you have. The size is fixed, since a sweep keeps them all busy.
      replicas: 4
      rayStartParams: {}
      template:
        spec:
          <<: *pod
          containers:
            - <<: *node
              # The driver must be 580 or later. gpt-oss-20b needs a GPU of 80 GB.
              resources: {limits: {cpu: 8, memory: 96Gi, nvidia.com/gpu: 1}}
