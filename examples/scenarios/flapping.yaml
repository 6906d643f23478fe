apiVersion: kerf.dev/v1
kind: Scenario
spec:
  description: A GPU fails two diagnostics. The agent reports them in turn, and moves lastTransitionTime each time.
  duration: 31m
  kerfStartsAt: 20s
  measureFrom: 40s
  nodes:
    - { name: victim, pool: default, instanceType: g5.xlarge }
    - { pool: default, instanceType: g5.xlarge, count: 2 }
  timeline:
    - at: 40s
      every: 10m
      setCondition:
        node: victim
        type: AcceleratedHardwareReady
        status: "False"
        reason: DCGMHealthCode101
    - at: 5m40s
      every: 10m
      setCondition:
        node: victim
        type: AcceleratedHardwareReady
        status: "False"
        reason: DCGMHealthCode4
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
  disruption: { consolidationPolicy: WhenEmpty, consolidateAfter: 1h }
  template:
    spec:
      nodeClassRef: { group: karpenter.k8s.aws, kind: EC2NodeClass, name: default }
      requirements:
        - { key: kubernetes.io/arch, operator: In, values: [amd64] }
        - { key: karpenter.sh/capacity-type, operator: In, values: [on-demand] }
        - { key: karpenter.k8s.aws/instance-family, operator: In, values: [g5] }
        - { key: karpenter.k8s.aws/instance-cpu, operator: Lt, values: ["5"] }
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
metadata: { name: inference }
spec:
  replicas: 3
  selector: { matchLabels: { app: inference } }
  template:
    metadata: { labels: { app: inference } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: "3", memory: 8Gi } } }] }
