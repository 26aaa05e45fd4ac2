apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
profiles:
  - pluginConfig:
      - name: NodeAffinity
        args:
          addedAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              nodeSelectorTerms:
                - matchExpressions: [{key: disk, operator: NotIn, values: [hdd]}]
            preferredDuringSchedulingIgnoredDuringExecution:
              - weight: 30
                preference:
                  matchExpressions: [{key: gen, operator: Gt, values: ["2"]}]
      - name: PodTopologySpread
        args:
          defaultingType: List
          defaultConstraints:
            - {maxSkew: 2, topologyKey: rack, whenUnsatisfiable: ScheduleAnyway}
            - {maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule}
      - name: InterPodAffinity
        args:
          hardPodAffinityWeight: 40
          ignorePreferredTermsOfExistingPods: true
