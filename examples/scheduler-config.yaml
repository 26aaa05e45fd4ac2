# For `muster serve --scheduler-config examples/scheduler-config.yaml`. See docs/policy.md.
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
profiles:
  # Pods that name no scheduler are spread out, as usual.
  - schedulerName: default-scheduler

  # Pods with `schedulerName: packer` fill the fullest node that has room, GPUs above all.
  - schedulerName: packer
    plugins:
      score:
        enabled:
          - name: NodeResourcesFit
            weight: 5
        disabled:
          - name: NodeResourcesBalancedAllocation
          - name: PodTopologySpread
    pluginConfig:
      - name: NodeResourcesFit
        args:
          scoringStrategy:
            type: MostAllocated
            resources:
              - name: cpu
              - name: memory
              - name: nvidia.com/gpu
                weight: 3
