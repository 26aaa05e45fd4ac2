apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
profiles:
  - plugins:
      multiPoint:
        enabled:
          - {name: ImageLocality, weight: 7}
          - {name: InterPodAffinity}
          - {name: NodeResourcesFit, weight: 2}
        disabled: [{name: NodePorts}]
      filter:
        disabled: [{name: TaintToleration}]
      score:
        enabled:
          - {name: NodeResourcesFit, weight: 5}
          - {name: PodTopologySpread}
        disabled: [{name: NodeResourcesBalancedAllocation}, {name: NodeAffinity}]
