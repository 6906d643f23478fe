apiVersion: kerf.dev/v1
kind: Scenario
spec:
  description: Traffic rises and falls, and Kerf repacks after it. A PDB that allows no eviction holds large, idle nodes.
  duration: 744h
  kerfStartsAt: 10s
  instanceFamilies: [c6a, m6a, r6a]
  nodes:
    - { pool: web, instanceType: m6a.2xlarge, zone: us-east-1a, count: 2, age: 72h }
    - { pool: web, instanceType: m6a.2xlarge, zone: us-east-1b, count: 2, age: 72h }
    - { pool: web, instanceType: m6a.2xlarge, zone: us-east-1c, count: 2, age: 72h }
    - { pool: ledger, instanceType: m6a.2xlarge, zone: us-east-1a, age: 72h }
    - { pool: ledger, instanceType: m6a.2xlarge, zone: us-east-1b, age: 72h }
  timeline:
    - { at: 5m, every: 30m, scale: { name: storefront, namespace: shop, replicas: 44, upTo: 60 } }
    - { at: 16m, every: 30m, scale: { name: storefront, namespace: shop, replicas: 18, upTo: 26 } }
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
metadata: { name: web }
spec:
  disruption: { consolidationPolicy: WhenEmptyOrUnderutilized, consolidateAfter: 30s, budgets: [{ nodes: 50% }] }
  template:
    spec:
      nodeClassRef: { group: karpenter.k8s.aws, kind: EC2NodeClass, name: default }
      requirements:
        - { key: karpenter.sh/capacity-type, operator: In, values: [on-demand] }
        - { key: karpenter.k8s.aws/instance-cpu, operator: In, values: ["2", "4", "8"] }
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: { name: ledger }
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
metadata: { name: storefront, namespace: shop }
spec:
  replicas: 18
  selector: { matchLabels: { app: storefront } }
  template:
    metadata: { labels: { app: storefront } }
    spec:
      nodeSelector: { karpenter.sh/nodepool: web }
      containers: [{ name: main, resources: { requests: { cpu: "1", memory: 3Gi } } }]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: storefront, namespace: shop }
spec: { selector: { matchLabels: { app: storefront } }, maxUnavailable: 25% }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: cart, namespace: shop }
spec:
  replicas: 6
  selector: { matchLabels: { app: cart } }
  template:
    metadata: { labels: { app: cart } }
    spec:
      nodeSelector: { karpenter.sh/nodepool: web }
      containers: [{ name: main, resources: { requests: { cpu: "1", memory: 3Gi } } }]
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: ledger, namespace: billing }
spec:
  replicas: 2
  selector: { matchLabels: { app: ledger } }
  template:
    metadata: { labels: { app: ledger } }
    spec:
      nodeSelector: { karpenter.sh/nodepool: ledger }
      containers: [{ name: main, resources: { requests: { cpu: "1", memory: 4Gi } } }]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: ledger, namespace: billing }
spec: { selector: { matchLabels: { app: ledger } }, maxUnavailable: 0 }
