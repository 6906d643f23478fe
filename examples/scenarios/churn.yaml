apiVersion: kerf.dev/v1
kind: Scenario
spec:
  description: A day of a cluster of about 100 nodes, whose services scale every few minutes and whose Jobs come and go.
  duration: 24h
  kerfStartsAt: 20s
  nodes: [{ pool: default, instanceType: m6i.2xlarge, count: 100 }]
  timeline:
    - { at: 5m, every: 40m, scale: { name: service-0, replicas: 60, upTo: 100 } }
    - { at: 10m, every: 40m, scale: { name: service-1, replicas: 60, upTo: 100 } }
    - { at: 15m, every: 40m, scale: { name: service-2, replicas: 60, upTo: 100 } }
    - { at: 20m, every: 40m, scale: { name: service-3, replicas: 60, upTo: 100 } }
    - { at: 25m, every: 40m, scale: { name: service-4, replicas: 60, upTo: 100 } }
    - { at: 30m, every: 40m, scale: { name: service-5, replicas: 60, upTo: 100 } }
    - { at: 35m, every: 40m, scale: { name: service-6, replicas: 60, upTo: 100 } }
    - { at: 40m, every: 40m, scale: { name: service-7, replicas: 60, upTo: 100 } }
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
  disruption: { consolidateAfter: 5m, budgets: [{ nodes: 10% }] }
  template:
    spec:
      nodeClassRef: { group: karpenter.k8s.aws, kind: EC2NodeClass, name: default }
      requirements:
        - { key: kubernetes.io/arch, operator: In, values: [amd64] }
        - { key: karpenter.sh/capacity-type, operator: In, values: [on-demand] }
        - key: karpenter.k8s.aws/instance-family
          operator: In
          values: [c6a, m6a, r6a, c6i, m6i, r6i]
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
  replicas: 80
  selector: { matchLabels: { app: service-0 } }
  template:
    metadata: { labels: { app: service-0 } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: "1", memory: 2Gi } } }] }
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
  replicas: 80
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
  replicas: 80
  selector: { matchLabels: { app: service-2 } }
  template:
    metadata: { labels: { app: service-2 } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: "1", memory: 4Gi } } }] }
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
  replicas: 80
  selector: { matchLabels: { app: service-3 } }
  template:
    metadata: { labels: { app: service-3 } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: "1", memory: 2Gi } } }] }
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
  replicas: 80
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
  replicas: 80
  selector: { matchLabels: { app: service-5 } }
  template:
    metadata: { labels: { app: service-5 } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: "1", memory: 4Gi } } }] }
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
  replicas: 80
  selector: { matchLabels: { app: service-6 } }
  template:
    metadata: { labels: { app: service-6 } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: "1", memory: 2Gi } } }] }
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
  replicas: 80
  selector: { matchLabels: { app: service-7 } }
  template:
    metadata: { labels: { app: service-7 } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: "1", memory: 3Gi } } }] }
---
apiVersion: batch/v1
kind: CronJob
metadata: { name: report }
spec:
  schedule: "*/30 * * * *"
  jobTemplate:
    spec:
      parallelism: 4
      template:
        metadata: { labels: { app: report }, annotations: { kerf.dev/sim-run-seconds: "600" } }
        spec:
          containers: [{ name: main, resources: { requests: { cpu: "6", memory: 12Gi } } }]
          restartPolicy: Never
