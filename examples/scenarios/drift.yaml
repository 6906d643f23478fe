apiVersion: kerf.dev/v1
kind: Scenario
spec:
  description: The pool's instance family changes, so every node has to be replaced under PDBs and a budget.
  duration: 41m
  untilSettled: 3m
  kerfStartsAt: 15s
  measureFrom: 1m
  nodes: [{ pool: default, instanceType: m6i.2xlarge, count: 20 }]
  timeline:
    - at: 1m
      apply:
        - apiVersion: karpenter.sh/v1
          kind: NodePool
          metadata: { name: default }
          spec:
            disruption:
              consolidationPolicy: WhenEmpty
              consolidateAfter: 30s
              budgets: [{ nodes: 20% }]
            template:
              spec:
                nodeClassRef: { group: karpenter.k8s.aws, kind: EC2NodeClass, name: default }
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
  disruption: { consolidationPolicy: WhenEmpty, consolidateAfter: 30s, budgets: [{ nodes: 20% }] }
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
spec: { selector: { matchLabels: { app: service-0 } }, maxUnavailable: 25% }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: service-0 }
spec:
  replicas: 20
  selector: { matchLabels: { app: service-0 } }
  template:
    metadata: { labels: { app: service-0 } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: "1", memory: 3Gi } } }] }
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
  replicas: 20
  selector: { matchLabels: { app: service-1 } }
  template:
    metadata: { labels: { app: service-1 } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: "1", memory: 3Gi } } }] }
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
  replicas: 20
  selector: { matchLabels: { app: service-2 } }
  template:
    metadata: { labels: { app: service-2 } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: "1", memory: 3Gi } } }] }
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
  replicas: 20
  selector: { matchLabels: { app: service-3 } }
  template:
    metadata: { labels: { app: service-3 } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: "1", memory: 3Gi } } }] }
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
  replicas: 20
  selector: { matchLabels: { app: service-4 } }
  template:
    metadata: { labels: { app: service-4 } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: "1", memory: 3Gi } } }] }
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
  replicas: 20
  selector: { matchLabels: { app: service-5 } }
  template:
    metadata: { labels: { app: service-5 } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: "1", memory: 3Gi } } }] }
