apiVersion: kerf.dev/v1
kind: Scenario
spec:
  description: Services of mixed shapes run on a fleet of mixed types that is larger than they need.
  duration: 41m
  untilSettled: 3m
  kerfStartsAt: 20s
  nodes:
    - { pool: default, instanceType: m6i.2xlarge }
    - { pool: default, instanceType: m6i.2xlarge }
    - { pool: default, instanceType: r6i.2xlarge }
    - { pool: default, instanceType: m6i.4xlarge }
    - { pool: default, instanceType: c6i.2xlarge }
    - { pool: default, instanceType: m6i.2xlarge }
    - { pool: default, instanceType: m6i.4xlarge }
    - { pool: default, instanceType: r6i.2xlarge }
    - { pool: default, instanceType: c6i.2xlarge }
    - { pool: default, instanceType: m6i.4xlarge }
    - { pool: default, instanceType: m6i.2xlarge }
    - { pool: default, instanceType: r6i.2xlarge }
    - { pool: default, instanceType: r6i.2xlarge }
    - { pool: default, instanceType: c6i.4xlarge }
    - { pool: default, instanceType: m6i.2xlarge }
    - { pool: default, instanceType: c6i.4xlarge }
    - { pool: default, instanceType: c6i.4xlarge }
    - { pool: default, instanceType: m6i.2xlarge }
    - { pool: default, instanceType: m6i.4xlarge }
    - { pool: default, instanceType: r6i.2xlarge }
    - { pool: default, instanceType: m6i.2xlarge }
    - { pool: default, instanceType: c6i.2xlarge }
    - { pool: default, instanceType: c6i.2xlarge }
    - { pool: default, instanceType: m6i.2xlarge }
    - { pool: default, instanceType: c6i.2xlarge }
    - { pool: default, instanceType: m6i.4xlarge }
    - { pool: default, instanceType: r6i.2xlarge }
    - { pool: default, instanceType: m6i.2xlarge }
    - { pool: default, instanceType: m6i.2xlarge }
    - { pool: default, instanceType: m6i.4xlarge }
    - { pool: default, instanceType: c6i.4xlarge }
    - { pool: default, instanceType: c6i.2xlarge }
    - { pool: default, instanceType: m6i.2xlarge }
    - { pool: default, instanceType: c6i.4xlarge }
    - { pool: default, instanceType: m6i.2xlarge }
    - { pool: default, instanceType: r6i.2xlarge }
    - { pool: default, instanceType: r6i.2xlarge }
    - { pool: default, instanceType: c6i.4xlarge }
    - { pool: default, instanceType: c6i.4xlarge }
    - { pool: default, instanceType: m6i.4xlarge }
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
    spec: { containers: [{ name: main, resources: { requests: { cpu: 1500m, memory: 4Gi } } }] }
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
  replicas: 3
  selector: { matchLabels: { app: service-1 } }
  template:
    metadata: { labels: { app: service-1 } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: "1", memory: 1Gi } } }] }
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
  replicas: 12
  selector: { matchLabels: { app: service-2 } }
  template:
    metadata: { labels: { app: service-2 } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: 500m, memory: 2Gi } } }] }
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
  replicas: 6
  selector: { matchLabels: { app: service-3 } }
  template:
    metadata: { labels: { app: service-3 } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: 500m, memory: 2Gi } } }] }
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
  replicas: 12
  selector: { matchLabels: { app: service-4 } }
  template:
    metadata: { labels: { app: service-4 } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: 1500m, memory: 4Gi } } }] }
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
  replicas: 6
  selector: { matchLabels: { app: service-5 } }
  template:
    metadata: { labels: { app: service-5 } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: 250m, memory: 512Mi } } }] }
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
  replicas: 20
  selector: { matchLabels: { app: service-6 } }
  template:
    metadata: { labels: { app: service-6 } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: 500m, memory: 2Gi } } }] }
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
  replicas: 20
  selector: { matchLabels: { app: service-7 } }
  template:
    metadata: { labels: { app: service-7 } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: 250m, memory: 512Mi } } }] }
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
  replicas: 6
  selector: { matchLabels: { app: service-8 } }
  template:
    metadata: { labels: { app: service-8 } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: 250m, memory: 512Mi } } }] }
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
  replicas: 6
  selector: { matchLabels: { app: service-9 } }
  template:
    metadata: { labels: { app: service-9 } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: 250m, memory: 512Mi } } }] }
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
  replicas: 20
  selector: { matchLabels: { app: service-10 } }
  template:
    metadata: { labels: { app: service-10 } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: "1", memory: 1Gi } } }] }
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
  replicas: 3
  selector: { matchLabels: { app: service-11 } }
  template:
    metadata: { labels: { app: service-11 } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: "2", memory: 3Gi } } }] }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: service-12 }
spec: { selector: { matchLabels: { app: service-12 } }, maxUnavailable: 25% }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: service-12 }
spec:
  replicas: 20
  selector: { matchLabels: { app: service-12 } }
  template:
    metadata: { labels: { app: service-12 } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: 1500m, memory: 4Gi } } }] }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: service-13 }
spec: { selector: { matchLabels: { app: service-13 } }, maxUnavailable: 25% }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: service-13 }
spec:
  replicas: 3
  selector: { matchLabels: { app: service-13 } }
  template:
    metadata: { labels: { app: service-13 } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: 250m, memory: 512Mi } } }] }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: service-14 }
spec: { selector: { matchLabels: { app: service-14 } }, maxUnavailable: 25% }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: service-14 }
spec:
  replicas: 20
  selector: { matchLabels: { app: service-14 } }
  template:
    metadata: { labels: { app: service-14 } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: 500m, memory: 5Gi } } }] }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: service-15 }
spec: { selector: { matchLabels: { app: service-15 } }, maxUnavailable: 25% }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: service-15 }
spec:
  replicas: 6
  selector: { matchLabels: { app: service-15 } }
  template:
    metadata: { labels: { app: service-15 } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: "1", memory: 1Gi } } }] }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: service-16 }
spec: { selector: { matchLabels: { app: service-16 } }, maxUnavailable: 25% }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: service-16 }
spec:
  replicas: 12
  selector: { matchLabels: { app: service-16 } }
  template:
    metadata: { labels: { app: service-16 } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: 1500m, memory: 4Gi } } }] }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: service-17 }
spec: { selector: { matchLabels: { app: service-17 } }, maxUnavailable: 25% }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: service-17 }
spec:
  replicas: 12
  selector: { matchLabels: { app: service-17 } }
  template:
    metadata: { labels: { app: service-17 } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: "1", memory: 6Gi } } }] }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: service-18 }
spec: { selector: { matchLabels: { app: service-18 } }, maxUnavailable: 25% }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: service-18 }
spec:
  replicas: 6
  selector: { matchLabels: { app: service-18 } }
  template:
    metadata: { labels: { app: service-18 } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: 500m, memory: 2Gi } } }] }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: service-19 }
spec: { selector: { matchLabels: { app: service-19 } }, maxUnavailable: 25% }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: service-19 }
spec:
  replicas: 20
  selector: { matchLabels: { app: service-19 } }
  template:
    metadata: { labels: { app: service-19 } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: 500m, memory: 5Gi } } }] }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: service-20 }
spec: { selector: { matchLabels: { app: service-20 } }, maxUnavailable: 25% }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: service-20 }
spec:
  replicas: 12
  selector: { matchLabels: { app: service-20 } }
  template:
    metadata: { labels: { app: service-20 } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: "2", memory: 3Gi } } }] }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: service-21 }
spec: { selector: { matchLabels: { app: service-21 } }, maxUnavailable: 25% }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: service-21 }
spec:
  replicas: 12
  selector: { matchLabels: { app: service-21 } }
  template:
    metadata: { labels: { app: service-21 } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: 250m, memory: 512Mi } } }] }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: service-22 }
spec: { selector: { matchLabels: { app: service-22 } }, maxUnavailable: 25% }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: service-22 }
spec:
  replicas: 6
  selector: { matchLabels: { app: service-22 } }
  template:
    metadata: { labels: { app: service-22 } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: "1", memory: 6Gi } } }] }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: service-23 }
spec: { selector: { matchLabels: { app: service-23 } }, maxUnavailable: 25% }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: service-23 }
spec:
  replicas: 20
  selector: { matchLabels: { app: service-23 } }
  template:
    metadata: { labels: { app: service-23 } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: "1", memory: 1Gi } } }] }
