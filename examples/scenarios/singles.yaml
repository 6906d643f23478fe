apiVersion: kerf.dev/v1
kind: Scenario
spec:
  description: Thirty services of one replica each are spread over ten nodes. Five have a PDB that allows no eviction.
  duration: 21m
  untilSettled: 150s
  kerfStartsAt: 30s
  nodes: [{ pool: default, instanceType: m6i.2xlarge, count: 10 }]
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
metadata: { name: single-0 }
spec:
  replicas: 1
  selector: { matchLabels: { app: single-0 } }
  template:
    metadata: { labels: { app: single-0 }, annotations: { kerf.dev/sim-start-seconds: "20" } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: 500m, memory: 1Gi } } }] }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: single-0 }
spec: { selector: { matchLabels: { app: single-0 } }, maxUnavailable: 0 }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: single-1 }
spec:
  replicas: 1
  selector: { matchLabels: { app: single-1 } }
  template:
    metadata: { labels: { app: single-1 }, annotations: { kerf.dev/sim-start-seconds: "20" } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: 500m, memory: 1Gi } } }] }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: single-1 }
spec: { selector: { matchLabels: { app: single-1 } }, maxUnavailable: 0 }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: single-2 }
spec:
  replicas: 1
  selector: { matchLabels: { app: single-2 } }
  template:
    metadata: { labels: { app: single-2 }, annotations: { kerf.dev/sim-start-seconds: "20" } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: 500m, memory: 1Gi } } }] }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: single-2 }
spec: { selector: { matchLabels: { app: single-2 } }, maxUnavailable: 0 }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: single-3 }
spec:
  replicas: 1
  selector: { matchLabels: { app: single-3 } }
  template:
    metadata: { labels: { app: single-3 }, annotations: { kerf.dev/sim-start-seconds: "20" } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: 500m, memory: 1Gi } } }] }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: single-3 }
spec: { selector: { matchLabels: { app: single-3 } }, maxUnavailable: 0 }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: single-4 }
spec:
  replicas: 1
  selector: { matchLabels: { app: single-4 } }
  template:
    metadata: { labels: { app: single-4 }, annotations: { kerf.dev/sim-start-seconds: "20" } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: 500m, memory: 1Gi } } }] }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: single-4 }
spec: { selector: { matchLabels: { app: single-4 } }, maxUnavailable: 0 }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: single-5 }
spec:
  replicas: 1
  selector: { matchLabels: { app: single-5 } }
  template:
    metadata: { labels: { app: single-5 }, annotations: { kerf.dev/sim-start-seconds: "20" } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: 500m, memory: 1Gi } } }] }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: single-6 }
spec:
  replicas: 1
  selector: { matchLabels: { app: single-6 } }
  template:
    metadata: { labels: { app: single-6 }, annotations: { kerf.dev/sim-start-seconds: "20" } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: 500m, memory: 1Gi } } }] }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: single-7 }
spec:
  replicas: 1
  selector: { matchLabels: { app: single-7 } }
  template:
    metadata: { labels: { app: single-7 }, annotations: { kerf.dev/sim-start-seconds: "20" } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: 500m, memory: 1Gi } } }] }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: single-8 }
spec:
  replicas: 1
  selector: { matchLabels: { app: single-8 } }
  template:
    metadata: { labels: { app: single-8 }, annotations: { kerf.dev/sim-start-seconds: "20" } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: 500m, memory: 1Gi } } }] }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: single-9 }
spec:
  replicas: 1
  selector: { matchLabels: { app: single-9 } }
  template:
    metadata: { labels: { app: single-9 }, annotations: { kerf.dev/sim-start-seconds: "20" } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: 500m, memory: 1Gi } } }] }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: single-10 }
spec:
  replicas: 1
  selector: { matchLabels: { app: single-10 } }
  template:
    metadata: { labels: { app: single-10 }, annotations: { kerf.dev/sim-start-seconds: "20" } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: 500m, memory: 1Gi } } }] }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: single-11 }
spec:
  replicas: 1
  selector: { matchLabels: { app: single-11 } }
  template:
    metadata: { labels: { app: single-11 }, annotations: { kerf.dev/sim-start-seconds: "20" } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: 500m, memory: 1Gi } } }] }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: single-12 }
spec:
  replicas: 1
  selector: { matchLabels: { app: single-12 } }
  template:
    metadata: { labels: { app: single-12 }, annotations: { kerf.dev/sim-start-seconds: "20" } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: 500m, memory: 1Gi } } }] }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: single-13 }
spec:
  replicas: 1
  selector: { matchLabels: { app: single-13 } }
  template:
    metadata: { labels: { app: single-13 }, annotations: { kerf.dev/sim-start-seconds: "20" } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: 500m, memory: 1Gi } } }] }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: single-14 }
spec:
  replicas: 1
  selector: { matchLabels: { app: single-14 } }
  template:
    metadata: { labels: { app: single-14 }, annotations: { kerf.dev/sim-start-seconds: "20" } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: 500m, memory: 1Gi } } }] }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: single-15 }
spec:
  replicas: 1
  selector: { matchLabels: { app: single-15 } }
  template:
    metadata: { labels: { app: single-15 }, annotations: { kerf.dev/sim-start-seconds: "20" } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: 500m, memory: 1Gi } } }] }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: single-16 }
spec:
  replicas: 1
  selector: { matchLabels: { app: single-16 } }
  template:
    metadata: { labels: { app: single-16 }, annotations: { kerf.dev/sim-start-seconds: "20" } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: 500m, memory: 1Gi } } }] }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: single-17 }
spec:
  replicas: 1
  selector: { matchLabels: { app: single-17 } }
  template:
    metadata: { labels: { app: single-17 }, annotations: { kerf.dev/sim-start-seconds: "20" } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: 500m, memory: 1Gi } } }] }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: single-18 }
spec:
  replicas: 1
  selector: { matchLabels: { app: single-18 } }
  template:
    metadata: { labels: { app: single-18 }, annotations: { kerf.dev/sim-start-seconds: "20" } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: 500m, memory: 1Gi } } }] }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: single-19 }
spec:
  replicas: 1
  selector: { matchLabels: { app: single-19 } }
  template:
    metadata: { labels: { app: single-19 }, annotations: { kerf.dev/sim-start-seconds: "20" } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: 500m, memory: 1Gi } } }] }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: single-20 }
spec:
  replicas: 1
  selector: { matchLabels: { app: single-20 } }
  template:
    metadata: { labels: { app: single-20 }, annotations: { kerf.dev/sim-start-seconds: "20" } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: 500m, memory: 1Gi } } }] }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: single-21 }
spec:
  replicas: 1
  selector: { matchLabels: { app: single-21 } }
  template:
    metadata: { labels: { app: single-21 }, annotations: { kerf.dev/sim-start-seconds: "20" } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: 500m, memory: 1Gi } } }] }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: single-22 }
spec:
  replicas: 1
  selector: { matchLabels: { app: single-22 } }
  template:
    metadata: { labels: { app: single-22 }, annotations: { kerf.dev/sim-start-seconds: "20" } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: 500m, memory: 1Gi } } }] }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: single-23 }
spec:
  replicas: 1
  selector: { matchLabels: { app: single-23 } }
  template:
    metadata: { labels: { app: single-23 }, annotations: { kerf.dev/sim-start-seconds: "20" } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: 500m, memory: 1Gi } } }] }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: single-24 }
spec:
  replicas: 1
  selector: { matchLabels: { app: single-24 } }
  template:
    metadata: { labels: { app: single-24 }, annotations: { kerf.dev/sim-start-seconds: "20" } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: 500m, memory: 1Gi } } }] }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: single-25 }
spec:
  replicas: 1
  selector: { matchLabels: { app: single-25 } }
  template:
    metadata: { labels: { app: single-25 }, annotations: { kerf.dev/sim-start-seconds: "20" } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: 500m, memory: 1Gi } } }] }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: single-26 }
spec:
  replicas: 1
  selector: { matchLabels: { app: single-26 } }
  template:
    metadata: { labels: { app: single-26 }, annotations: { kerf.dev/sim-start-seconds: "20" } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: 500m, memory: 1Gi } } }] }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: single-27 }
spec:
  replicas: 1
  selector: { matchLabels: { app: single-27 } }
  template:
    metadata: { labels: { app: single-27 }, annotations: { kerf.dev/sim-start-seconds: "20" } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: 500m, memory: 1Gi } } }] }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: single-28 }
spec:
  replicas: 1
  selector: { matchLabels: { app: single-28 } }
  template:
    metadata: { labels: { app: single-28 }, annotations: { kerf.dev/sim-start-seconds: "20" } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: 500m, memory: 1Gi } } }] }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: single-29 }
spec:
  replicas: 1
  selector: { matchLabels: { app: single-29 } }
  template:
    metadata: { labels: { app: single-29 }, annotations: { kerf.dev/sim-start-seconds: "20" } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: 500m, memory: 1Gi } } }] }
