apiVersion: kerf.dev/v1
kind: Scenario
spec:
  description: A node empties, and a Job resets its clock. Then a spike comes and goes, and leaves nodes half empty.
  duration: 12m
  kerfStartsAt: 10s
  nodes: [{ pool: default, instanceType: m6a.2xlarge }]
  timeline:
    - { at: 5s, addNodes: [{ pool: default, instanceType: m6a.2xlarge }] }
    - { at: 5s, scale: { name: batch, replicas: 1 } }
    - { at: 30s, scale: { name: batch, replicas: 0 } }
    - at: 90s
      apply:
        - apiVersion: batch/v1
          kind: Job
          metadata: { name: report }
          spec:
            template:
              metadata: { annotations: { kerf.dev/sim-run-seconds: "10" } }
              spec:
                containers: [{ name: main, resources: { requests: { cpu: "1", memory: 1Gi } } }]
                restartPolicy: Never
    - { at: 4m30s, scale: { name: batch, replicas: 6 } }
    - { at: 6m, scale: { name: web, replicas: 10 } }
    - { at: 7m, scale: { name: batch, replicas: 0 } }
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
  disruption: { consolidationPolicy: WhenEmptyOrUnderutilized, consolidateAfter: 90s, budgets: [{ nodes: 50% }] }
  template:
    spec:
      nodeClassRef: { group: karpenter.k8s.aws, kind: EC2NodeClass, name: default }
      requirements:
        - { key: kubernetes.io/arch, operator: In, values: [amd64] }
        - { key: karpenter.sh/capacity-type, operator: In, values: [on-demand] }
        - key: karpenter.k8s.aws/instance-family
          operator: In
          values: [c6a, m6a, r6a, c6i, m6i, r6i]
        - { key: karpenter.k8s.aws/instance-cpu, operator: Lt, values: ["17"] }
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
metadata: { name: web }
spec:
  replicas: 7
  selector: { matchLabels: { app: web } }
  template:
    metadata: { labels: { app: web } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: "1", memory: 3Gi } } }] }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: web }
spec: { selector: { matchLabels: { app: web } }, maxUnavailable: 25% }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: batch }
spec:
  replicas: 0
  selector: { matchLabels: { app: batch } }
  template:
    metadata: { labels: { app: batch } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: "6", memory: 24Gi } } }] }
