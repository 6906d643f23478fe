apiVersion: kerf.dev/v1
kind: Scenario
spec:
  description: A service that swells and shrinks every six hours, and an hourly Job.
  duration: 168h
  instanceFamilies: [c6a, m6a]
  timeline:
    - { at: 1h, every: 6h, scale: { name: web, replicas: 50, upTo: 70 } }
    - { at: 4h, every: 6h, scale: { name: web, replicas: 15, upTo: 25 } }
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
  disruption: { consolidateAfter: 5m }
  template:
    spec:
      nodeClassRef: { group: karpenter.k8s.aws, kind: EC2NodeClass, name: default }
      requirements:
        - { key: karpenter.sh/capacity-type, operator: In, values: [on-demand] }
        - { key: karpenter.k8s.aws/instance-cpu, operator: Lt, values: ["9"] }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: web }
spec:
  replicas: 20
  selector: { matchLabels: { app: web } }
  template:
    metadata: { labels: { app: web } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: "1", memory: 2Gi } } }] }
---
apiVersion: batch/v1
kind: CronJob
metadata: { name: report }
spec:
  schedule: "0 * * * *"
  jobTemplate:
    spec:
      parallelism: 4
      template:
        metadata: { annotations: { kerf.dev/sim-run-seconds: "600" } }
        spec:
          restartPolicy: Never
          containers: [{ name: main, resources: { requests: { cpu: 500m, memory: 1Gi } } }]
