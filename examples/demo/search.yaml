apiVersion: kerf.dev/v1
kind: Scenario
spec:
  description: Every so often a kubelet dies, and Kerf replaces its node. A pod that may not be disrupted holds another.
  duration: 744h
  kerfStartsAt: 10s
  instanceFamilies: [c6a, m6a, r6a]
  nodes:
    - { pool: search, instanceType: r6a.xlarge, zone: us-east-1a, count: 2, age: 72h }
    - { pool: search, instanceType: r6a.xlarge, zone: us-east-1b, count: 2, age: 72h }
    - { pool: search, instanceType: r6a.xlarge, zone: us-east-1c, count: 2, age: 72h }
    - { pool: indexing, instanceType: c6a.2xlarge, zone: us-east-1c, age: 72h }
  timeline:
    - { at: 30s, every: 25m, killKubelet: { pool: search } }
    - { at: 17m, every: 40m, scale: { name: query, namespace: search, replicas: 22, upTo: 27 } }
    - { at: 37m, every: 40m, scale: { name: query, namespace: search, replicas: 15, upTo: 18 } }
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
metadata: { name: search }
spec:
  disruption: { consolidationPolicy: WhenEmptyOrUnderutilized, consolidateAfter: 5m, budgets: [{ nodes: 30% }] }
  template:
    spec:
      nodeClassRef: { group: karpenter.k8s.aws, kind: EC2NodeClass, name: default }
      requirements:
        - { key: karpenter.sh/capacity-type, operator: In, values: [on-demand] }
        - { key: karpenter.k8s.aws/instance-cpu, operator: In, values: ["4"] }
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: { name: indexing }
spec:
  disruption: { consolidationPolicy: WhenEmptyOrUnderutilized, consolidateAfter: 30s, budgets: [{ nodes: 30% }] }
  template:
    spec:
      nodeClassRef: { group: karpenter.k8s.aws, kind: EC2NodeClass, name: default }
      requirements:
        - { key: karpenter.sh/capacity-type, operator: In, values: [on-demand] }
        - { key: karpenter.k8s.aws/instance-cpu, operator: In, values: ["2", "4", "8"] }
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
metadata: { name: query, namespace: search }
spec:
  replicas: 18
  selector: { matchLabels: { app: query } }
  template:
    metadata: { labels: { app: query } }
    spec:
      nodeSelector: { karpenter.sh/nodepool: search }
      containers: [{ name: main, resources: { requests: { cpu: "1", memory: 9Gi } } }]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: query, namespace: search }
spec: { selector: { matchLabels: { app: query } }, maxUnavailable: 4 }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: reindex, namespace: search }
spec:
  replicas: 1
  selector: { matchLabels: { app: reindex } }
  template:
    metadata: { labels: { app: reindex }, annotations: { karpenter.sh/do-not-disrupt: "true" } }
    spec:
      nodeSelector: { karpenter.sh/nodepool: indexing }
      containers: [{ name: main, resources: { requests: { cpu: "1", memory: 2Gi } } }]
