apiVersion: kerf.dev/v1
kind: Scenario
spec:
  description: A node empties under WhenEmpty, while a short Job starts more often than consolidateAfter.
  duration: 8m
  kerfStartsAt: 20s
  measureFrom: 40s
  nodes: [{ pool: default, instanceType: m6i.xlarge, count: 2 }]
  timeline:
    - { at: 10s, addNodes: [{ pool: default, instanceType: m6i.2xlarge }] }
    - { at: 10s, scale: { name: batch, replicas: 1 } }
    - { at: 40s, scale: { name: batch, replicas: 0 } }
    - at: 70s
      every: 30s
      apply:
        - apiVersion: batch/v1
          kind: Job
          metadata: { generateName: tick- }
          spec:
            ttlSecondsAfterFinished: 60
            template:
              metadata: { labels: { app: job }, annotations: { kerf.dev/sim-run-seconds: "3" } }
              spec:
                containers: [{ name: main, resources: { requests: { cpu: 100m, memory: 64Mi } } }]
                restartPolicy: Never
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
  disruption: { consolidationPolicy: WhenEmpty, consolidateAfter: 60s, budgets: [{ nodes: 100% }] }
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
metadata: { name: web }
spec:
  replicas: 4
  selector: { matchLabels: { app: web } }
  template:
    metadata: { labels: { app: web } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: "1", memory: 2Gi } } }] }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: batch }
spec:
  replicas: 0
  selector: { matchLabels: { app: batch } }
  template:
    metadata: { labels: { app: batch } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: "6", memory: 8Gi } } }] }
