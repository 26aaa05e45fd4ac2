apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
profiles:
  - pluginConfig:
      - name: NodeResourcesFit
        args:
          ignoredResourceGroups: [nvidia.com]
          scoringStrategy:
            type: RequestedToCapacityRatio
            resources:
              - {name: cpu, weight: 3}
              - {name: memory, weight: 2}
              - {name: ephemeral-storage}
              - {name: nvidia.com/gpu, weight: 4}
            requestedToCapacityRatio:
              shape:
                - {utilization: 10, score: 0}
                - {utilization: 67, score: 10}
                - {utilization: 90, score: 3}
    plugins:
      score:
        enabled: [{name: NodeResourcesFit, weight: 4}]
