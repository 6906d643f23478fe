apiVersion: kerf.dev/v1
kind: Scenario
spec:
  description: Twelve nodes drift under a budget of one, with pods that take 40 s to start and may move one at a time.
  duration: 42m
  untilSettled: 3m
  kerfStartsAt: 45s
  measureFrom: 90s
  nodes: [{ pool: default, instanceType: m6i.2xlarge, count: 12 }]
  timeline:
    - at: 90s
      patch:
        kind: NodePool
        name: default
        with:
          spec:
            template:
              spec:
                requirements:
                  - { key: kubernetes.io/arch, operator: In, values: [amd64] }
                  - { key: karpenter.sh/capacity-type, operator: In, values: [on-demand] }
                  - { key: karpenter.k8s.aws/instance-family, operator: In, values: [m6a] }
                  - { key: karpenter.k8s.aws/instance-cpu, operator: Lt, values: ["9"] }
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
  disruption: { consolidationPolicy: WhenEmpty, consolidateAfter: 30s, budgets: [{ nodes: "1" }] }
  template:
    spec:
      nodeClassRef: { group: karpenter.k8s.aws, kind: EC2NodeClass, name: default }
      requirements:
        - { key: kubernetes.io/arch, operator: In, values: [amd64] }
        - { key: karpenter.sh/capacity-type, operator: In, values: [on-demand] }
        - { key: karpenter.k8s.aws/instance-family, operator: In, values: [m6i] }
        - { key: karpenter.k8s.aws/instance-cpu, operator: Lt, values: ["9"] }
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
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: service-0 }
spec: { selector: { matchLabels: { app: service-0 } }, maxUnavailable: 1 }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: service-0 }
spec:
  replicas: 12
  selector: { matchLabels: { app: service-0 } }
  template:
    metadata: { labels: { app: service-0 }, annotations: { kerf.dev/sim-start-seconds: "40" } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: "1", memory: 3Gi } } }] }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: service-1 }
spec: { selector: { matchLabels: { app: service-1 } }, maxUnavailable: 1 }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: service-1 }
spec:
  replicas: 12
  selector: { matchLabels: { app: service-1 } }
  template:
    metadata: { labels: { app: service-1 }, annotations: { kerf.dev/sim-start-seconds: "40" } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: "1", memory: 3Gi } } }] }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: service-2 }
spec: { selector: { matchLabels: { app: service-2 } }, maxUnavailable: 1 }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: service-2 }
spec:
  replicas: 12
  selector: { matchLabels: { app: service-2 } }
  template:
    metadata: { labels: { app: service-2 }, annotations: { kerf.dev/sim-start-seconds: "40" } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: "1", memory: 3Gi } } }] }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: service-3 }
spec: { selector: { matchLabels: { app: service-3 } }, maxUnavailable: 1 }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: service-3 }
spec:
  replicas: 12
  selector: { matchLabels: { app: service-3 } }
  template:
    metadata: { labels: { app: service-3 }, annotations: { kerf.dev/sim-start-seconds: "40" } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: "1", memory: 3Gi } } }] }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: service-4 }
spec: { selector: { matchLabels: { app: service-4 } }, maxUnavailable: 1 }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: service-4 }
spec:
  replicas: 12
  selector: { matchLabels: { app: service-4 } }
  template:
    metadata: { labels: { app: service-4 }, annotations: { kerf.dev/sim-start-seconds: "40" } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: "1", memory: 3Gi } } }] }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: service-5 }
spec: { selector: { matchLabels: { app: service-5 } }, maxUnavailable: 1 }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: service-5 }
spec:
  replicas: 12
  selector: { matchLabels: { app: service-5 } }
  template:
    metadata: { labels: { app: service-5 }, annotations: { kerf.dev/sim-start-seconds: "40" } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: "1", memory: 3Gi } } }] }
