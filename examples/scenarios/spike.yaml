apiVersion: kerf.dev/v1
kind: Scenario
spec:
  description: A spike of large pods ends, and leaves services with PDBs scattered over its 34 nodes.
  duration: 41m
  untilSettled: 3m
  kerfStartsAt: 1m
  nodes: [{ pool: default, instanceType: r6a.4xlarge, count: 34 }]
  timeline:
    - { at: 20s, scale: { name: service-0, replicas: 4 } }
    - { at: 20s, scale: { name: service-1, replicas: 12 } }
    - { at: 20s, scale: { name: service-2, replicas: 16 } }
    - { at: 20s, scale: { name: service-3, replicas: 12 } }
    - { at: 20s, scale: { name: service-4, replicas: 12 } }
    - { at: 20s, scale: { name: service-5, replicas: 16 } }
    - { at: 20s, scale: { name: service-6, replicas: 12 } }
    - { at: 20s, scale: { name: service-7, replicas: 4 } }
    - { at: 20s, scale: { name: service-8, replicas: 4 } }
    - { at: 20s, scale: { name: service-9, replicas: 8 } }
    - { at: 20s, scale: { name: service-10, replicas: 16 } }
    - { at: 20s, scale: { name: service-11, replicas: 16 } }
    - { at: 45s, scale: { name: spike, replicas: 0 } }
---
apiVersion: karpenter.k8s.aws/v1
kind: EC2NodeClass
metadata: { name: default }
spec:
  instanceProfile: nodes
  amiSelectorTerms: [{ alias: al2023@latest }]
  subnetSelectorTerms: [{ tags: { karpenter.sh/discovery: simulated } }]
  securityGroupSelectorTerms: [{ tags: { karpenter.sh/discovery: simulated } }]
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: { name: default }
spec:
  disruption: { consolidateAfter: 30s, budgets: [{ nodes: 20% }] }
  template:
    spec:
      nodeClassRef: { group: karpenter.k8s.aws, kind: EC2NodeClass, name: default }
      requirements:
        - { key: kubernetes.io/arch, operator: In, values: [amd64] }
        - { key: karpenter.sh/capacity-type, operator: In, values: [on-demand] }
        - key: karpenter.k8s.aws/instance-family
          operator: In
          values: [c6a, m6a, r6a, c6i, m6i, r6i]
        - { key: karpenter.k8s.aws/instance-cpu, operator: Lt, values: ["33"] }
---
apiVersion: apps/v1
kind: DaemonSet
metadata: { name: node-agent }
spec:
  selector: { matchLabels: { app: node-agent } }
  template:
    metadata: { labels: { app: node-agent } }
    spec:
      containers: [{ name: main, resources: { requests: { cpu: 150m, memory: 256Mi } } }]
      tolerations: [{ operator: Exists }]
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: spike }
spec:
  replicas: 204
  selector: { matchLabels: { app: spike } }
  template:
    metadata: { labels: { app: spike } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: "1", memory: 19Gi } } }] }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: service-0 }
spec: { selector: { matchLabels: { app: service-0 } }, maxUnavailable: 25% }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: service-0 }
spec:
  replicas: 0
  selector: { matchLabels: { app: service-0 } }
  template:
    metadata: { labels: { app: service-0 }, annotations: { kerf.dev/sim-start-seconds: "10" } }
    spec:
      containers: [{ name: main, resources: { requests: { cpu: 500m, memory: 512Mi } } }]
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: topology.kubernetes.io/zone
          whenUnsatisfiable: DoNotSchedule
          labelSelector: { matchLabels: { app: service-0 } }
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector: { matchLabels: { app: service-0 } }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: service-1 }
spec: { selector: { matchLabels: { app: service-1 } }, maxUnavailable: 25% }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: service-1 }
spec:
  replicas: 0
  selector: { matchLabels: { app: service-1 } }
  template:
    metadata: { labels: { app: service-1 }, annotations: { kerf.dev/sim-start-seconds: "10" } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: 250m, memory: 512Mi } } }] }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: service-2 }
spec: { selector: { matchLabels: { app: service-2 } }, maxUnavailable: 25% }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: service-2 }
spec:
  replicas: 0
  selector: { matchLabels: { app: service-2 } }
  template:
    metadata: { labels: { app: service-2 }, annotations: { kerf.dev/sim-start-seconds: "10" } }
    spec:
      containers: [{ name: main, resources: { requests: { cpu: 500m, memory: 256Mi } } }]
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: topology.kubernetes.io/zone
          whenUnsatisfiable: DoNotSchedule
          labelSelector: { matchLabels: { app: service-2 } }
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector: { matchLabels: { app: service-2 } }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: service-3 }
spec: { selector: { matchLabels: { app: service-3 } }, maxUnavailable: 25% }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: service-3 }
spec:
  replicas: 0
  selector: { matchLabels: { app: service-3 } }
  template:
    metadata: { labels: { app: service-3 }, annotations: { kerf.dev/sim-start-seconds: "10" } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: 250m, memory: 512Mi } } }] }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: service-4 }
spec: { selector: { matchLabels: { app: service-4 } }, maxUnavailable: 25% }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: service-4 }
spec:
  replicas: 0
  selector: { matchLabels: { app: service-4 } }
  template:
    metadata: { labels: { app: service-4 }, annotations: { kerf.dev/sim-start-seconds: "10" } }
    spec:
      containers: [{ name: main, resources: { requests: { cpu: "1", memory: 256Mi } } }]
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: topology.kubernetes.io/zone
          whenUnsatisfiable: DoNotSchedule
          labelSelector: { matchLabels: { app: service-4 } }
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector: { matchLabels: { app: service-4 } }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: service-5 }
spec: { selector: { matchLabels: { app: service-5 } }, maxUnavailable: 25% }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: service-5 }
spec:
  replicas: 0
  selector: { matchLabels: { app: service-5 } }
  template:
    metadata: { labels: { app: service-5 }, annotations: { kerf.dev/sim-start-seconds: "10" } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: "1", memory: 256Mi } } }] }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: service-6 }
spec: { selector: { matchLabels: { app: service-6 } }, maxUnavailable: 25% }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: service-6 }
spec:
  replicas: 0
  selector: { matchLabels: { app: service-6 } }
  template:
    metadata: { labels: { app: service-6 }, annotations: { kerf.dev/sim-start-seconds: "10" } }
    spec:
      containers: [{ name: main, resources: { requests: { cpu: 500m, memory: 256Mi } } }]
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: topology.kubernetes.io/zone
          whenUnsatisfiable: DoNotSchedule
          labelSelector: { matchLabels: { app: service-6 } }
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector: { matchLabels: { app: service-6 } }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: service-7 }
spec: { selector: { matchLabels: { app: service-7 } }, maxUnavailable: 25% }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: service-7 }
spec:
  replicas: 0
  selector: { matchLabels: { app: service-7 } }
  template:
    metadata: { labels: { app: service-7 }, annotations: { kerf.dev/sim-start-seconds: "10" } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: 250m, memory: 256Mi } } }] }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: service-8 }
spec: { selector: { matchLabels: { app: service-8 } }, maxUnavailable: 25% }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: service-8 }
spec:
  replicas: 0
  selector: { matchLabels: { app: service-8 } }
  template:
    metadata: { labels: { app: service-8 }, annotations: { kerf.dev/sim-start-seconds: "10" } }
    spec:
      containers: [{ name: main, resources: { requests: { cpu: "1", memory: 512Mi } } }]
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: topology.kubernetes.io/zone
          whenUnsatisfiable: DoNotSchedule
          labelSelector: { matchLabels: { app: service-8 } }
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector: { matchLabels: { app: service-8 } }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: service-9 }
spec: { selector: { matchLabels: { app: service-9 } }, maxUnavailable: 25% }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: service-9 }
spec:
  replicas: 0
  selector: { matchLabels: { app: service-9 } }
  template:
    metadata: { labels: { app: service-9 }, annotations: { kerf.dev/sim-start-seconds: "10" } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: 250m, memory: 768Mi } } }] }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: service-10 }
spec: { selector: { matchLabels: { app: service-10 } }, maxUnavailable: 25% }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: service-10 }
spec:
  replicas: 0
  selector: { matchLabels: { app: service-10 } }
  template:
    metadata: { labels: { app: service-10 }, annotations: { kerf.dev/sim-start-seconds: "10" } }
    spec:
      containers: [{ name: main, resources: { requests: { cpu: 250m, memory: 512Mi } } }]
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: topology.kubernetes.io/zone
          whenUnsatisfiable: DoNotSchedule
          labelSelector: { matchLabels: { app: service-10 } }
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector: { matchLabels: { app: service-10 } }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: service-11 }
spec: { selector: { matchLabels: { app: service-11 } }, maxUnavailable: 25% }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: service-11 }
spec:
  replicas: 0
  selector: { matchLabels: { app: service-11 } }
  template:
    metadata: { labels: { app: service-11 }, annotations: { kerf.dev/sim-start-seconds: "10" } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: 500m, memory: 512Mi } } }] }
