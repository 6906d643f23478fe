apiVersion: kerf.dev/v1
kind: Scenario
spec:
  description: It takes each new image first. Previews come and go.
  duration: 744h
  kerfStartsAt: 10s
  instanceFamilies: [c6a, m6a, r6a]
  nodes:
    - { pool: default, instanceType: m6a.xlarge, zone: us-east-1a, count: 1, age: 72h }
    - { pool: default, instanceType: m6a.xlarge, zone: us-east-1b, count: 1, age: 72h }
    - { pool: default, instanceType: m6a.xlarge, zone: us-east-1c, count: 1, age: 72h }
  timeline:
    - { at: 20m, every: 45m, scale: { name: preview, namespace: qa, replicas: 6, upTo: 12 } }
    - { at: 40m, every: 45m, scale: { name: preview, namespace: qa, replicas: 0, upTo: 2 } }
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
  disruption: { consolidationPolicy: WhenEmptyOrUnderutilized, consolidateAfter: 10m, budgets: [{ nodes: "1" }] }
  template:
    spec:
      nodeClassRef: { group: karpenter.k8s.aws, kind: EC2NodeClass, name: default }
      requirements:
        - { key: karpenter.sh/capacity-type, operator: In, values: [on-demand] }
        - { key: karpenter.k8s.aws/instance-cpu, operator: In, values: ["2", "4"] }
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
  replicas: 9
  selector: { matchLabels: { app: storefront } }
  template:
    metadata: { labels: { app: storefront } }
    spec:
      nodeSelector: { karpenter.sh/nodepool: default }
      containers: [{ name: main, resources: { requests: { cpu: "1", memory: 3Gi } } }]
      topologySpreadConstraints:
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 2
          whenUnsatisfiable: DoNotSchedule
          labelSelector: { matchLabels: { app: storefront } }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: storefront, namespace: shop }
spec: { selector: { matchLabels: { app: storefront } }, maxUnavailable: 2 }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: preview, namespace: qa }
spec:
  replicas: 0
  selector: { matchLabels: { app: preview } }
  template:
    metadata: { labels: { app: preview } }
    spec:
      nodeSelector: { karpenter.sh/nodepool: default }
      containers: [{ name: main, resources: { requests: { cpu: 500m, memory: 1Gi } } }]
