apiVersion: kerf.dev/v1
kind: Scenario
spec:
  description: 600 pods of mixed shapes wait in an empty cluster. Consolidation is off, so the first packing counts.
  duration: 15m
  untilSettled: 2m
  kerfStartsAt: 10s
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
  disruption: { consolidateAfter: Never }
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
metadata: { name: service-0 }
spec:
  replicas: 30
  selector: { matchLabels: { app: service-0 } }
  template:
    metadata: { labels: { app: service-0 } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: 500m, memory: 2Gi } } }] }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: service-1 }
spec:
  replicas: 30
  selector: { matchLabels: { app: service-1 } }
  template:
    metadata: { labels: { app: service-1 } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: "1", memory: 1Gi } } }] }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: service-2 }
spec:
  replicas: 30
  selector: { matchLabels: { app: service-2 } }
  template:
    metadata: { labels: { app: service-2 } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: "1", memory: 7Gi } } }] }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: service-3 }
spec:
  replicas: 30
  selector: { matchLabels: { app: service-3 } }
  template:
    metadata: { labels: { app: service-3 } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: "2", memory: 3Gi } } }] }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: service-4 }
spec:
  replicas: 30
  selector: { matchLabels: { app: service-4 } }
  template:
    metadata: { labels: { app: service-4 } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: 250m, memory: 512Mi } } }] }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: service-5 }
spec:
  replicas: 30
  selector: { matchLabels: { app: service-5 } }
  template:
    metadata: { labels: { app: service-5 } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: "1", memory: 1Gi } } }] }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: service-6 }
spec:
  replicas: 30
  selector: { matchLabels: { app: service-6 } }
  template:
    metadata: { labels: { app: service-6 } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: 500m, memory: 5Gi } } }] }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: service-7 }
spec:
  replicas: 30
  selector: { matchLabels: { app: service-7 } }
  template:
    metadata: { labels: { app: service-7 } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: "1", memory: 7Gi } } }] }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: service-8 }
spec:
  replicas: 30
  selector: { matchLabels: { app: service-8 } }
  template:
    metadata: { labels: { app: service-8 } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: 250m, memory: 512Mi } } }] }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: service-9 }
spec:
  replicas: 30
  selector: { matchLabels: { app: service-9 } }
  template:
    metadata: { labels: { app: service-9 } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: "2", memory: 3Gi } } }] }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: service-10 }
spec:
  replicas: 30
  selector: { matchLabels: { app: service-10 } }
  template:
    metadata: { labels: { app: service-10 } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: 500m, memory: 2Gi } } }] }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: service-11 }
spec:
  replicas: 30
  selector: { matchLabels: { app: service-11 } }
  template:
    metadata: { labels: { app: service-11 } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: "1", memory: 1Gi } } }] }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: service-12 }
spec:
  replicas: 30
  selector: { matchLabels: { app: service-12 } }
  template:
    metadata: { labels: { app: service-12 } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: "2", memory: 3Gi } } }] }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: service-13 }
spec:
  replicas: 30
  selector: { matchLabels: { app: service-13 } }
  template:
    metadata: { labels: { app: service-13 } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: 500m, memory: 5Gi } } }] }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: service-14 }
spec:
  replicas: 30
  selector: { matchLabels: { app: service-14 } }
  template:
    metadata: { labels: { app: service-14 } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: 500m, memory: 2Gi } } }] }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: service-15 }
spec:
  replicas: 30
  selector: { matchLabels: { app: service-15 } }
  template:
    metadata: { labels: { app: service-15 } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: "3", memory: 12Gi } } }] }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: service-16 }
spec:
  replicas: 30
  selector: { matchLabels: { app: service-16 } }
  template:
    metadata: { labels: { app: service-16 } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: "3", memory: 12Gi } } }] }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: service-17 }
spec:
  replicas: 30
  selector: { matchLabels: { app: service-17 } }
  template:
    metadata: { labels: { app: service-17 } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: "1", memory: 1Gi } } }] }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: service-18 }
spec:
  replicas: 30
  selector: { matchLabels: { app: service-18 } }
  template:
    metadata: { labels: { app: service-18 } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: "2", memory: 3Gi } } }] }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: service-19 }
spec:
  replicas: 30
  selector: { matchLabels: { app: service-19 } }
  template:
    metadata: { labels: { app: service-19 } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: "1", memory: 7Gi } } }] }
