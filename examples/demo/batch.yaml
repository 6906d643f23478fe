apiVersion: kerf.dev/v1
kind: Scenario
spec:
  description: Spot nodes come and go with the work, and EC2 takes some back. One pod asks for more than any node has.
  duration: 744h
  kerfStartsAt: 10s
  instanceFamilies: [c6a, m6a, r6a]
  nodes:
    - { pool: spot, instanceType: c6a.2xlarge, zone: us-east-1a, count: 1, age: 72h, capacityType: spot }
    - { pool: spot, instanceType: c6a.2xlarge, zone: us-east-1b, count: 1, age: 72h, capacityType: spot }
    - { pool: spot, instanceType: c6a.2xlarge, zone: us-east-1c, count: 1, age: 72h, capacityType: spot }
  timeline:
    - { at: 3m, every: 20m, scale: { name: encoder, namespace: media, replicas: 16, upTo: 30 } }
    - { at: 11m, every: 20m, scale: { name: encoder, namespace: media, replicas: 2, upTo: 6 } }
    - { at: 27m, every: 40m, reclaimSpot: { pool: spot } }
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
metadata: { name: spot }
spec:
  disruption: { consolidationPolicy: WhenEmpty, consolidateAfter: 2m, budgets: [{ nodes: 50% }] }
  template:
    spec:
      nodeClassRef: { group: karpenter.k8s.aws, kind: EC2NodeClass, name: default }
      requirements:
        - { key: karpenter.sh/capacity-type, operator: In, values: [spot] }
        - { key: karpenter.k8s.aws/instance-cpu, operator: In, values: ["8", "16"] }
---
apiVersion: apps/v1
kind: DaemonSet
metadata: { name: node-agent, namespace: kube-system }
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
metadata: { name: encoder, namespace: media }
spec:
  replicas: 8
  selector: { matchLabels: { app: encoder } }
  template:
    metadata: { labels: { app: encoder } }
    spec:
      nodeSelector: { karpenter.sh/nodepool: spot }
      containers: [{ name: main, resources: { requests: { cpu: "2", memory: 3Gi } } }]
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: trainer, namespace: ml }
spec:
  replicas: 1
  selector: { matchLabels: { app: trainer } }
  template:
    metadata: { labels: { app: trainer } }
    spec:
      nodeSelector: { karpenter.sh/nodepool: spot }
      containers: [{ name: main, resources: { requests: { cpu: "48", memory: 128Gi } } }]
