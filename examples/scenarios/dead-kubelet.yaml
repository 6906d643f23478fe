apiVersion: kerf.dev/v1
kind: Scenario
spec:
  description: A kubelet dies while its instance runs on. A StatefulSet's pod there holds a ReadWriteOnce volume.
  duration: 51m
  kerfStartsAt: 20s
  measureFrom: 40s
  nodes:
    - { name: victim, pool: default, instanceType: m6i.2xlarge }
    - { pool: default, instanceType: m6i.2xlarge, count: 2 }
  timeline: [{ at: 40s, killKubelet: { node: victim } }]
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
  disruption: { consolidationPolicy: WhenEmpty, consolidateAfter: 15m }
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
      startupTaints: [{ key: example.com/agent-not-ready, value: "true", effect: NoExecute }]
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
apiVersion: v1
kind: PersistentVolume
metadata: { name: data }
spec:
  accessModes: [ReadWriteOnce]
  storageClassName: ""
  capacity: { storage: 10Gi }
  csi: { driver: ebs.csi.aws.com, volumeHandle: data }
  nodeAffinity:
    required:
      nodeSelectorTerms:
        - matchExpressions: [{ key: topology.kubernetes.io/zone, operator: In, values: [us-east-1a] }]
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: { name: data }
spec:
  accessModes: [ReadWriteOnce]
  storageClassName: ""
  volumeName: data
  resources: { requests: { storage: 10Gi } }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: db }
spec: { selector: { matchLabels: { app: db } }, maxUnavailable: 1 }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: web }
spec:
  replicas: 6
  selector: { matchLabels: { app: web } }
  template:
    metadata: { labels: { app: web } }
    spec: { containers: [{ name: main, resources: { requests: { cpu: 500m, memory: 1Gi } } }] }
---
apiVersion: apps/v1
kind: StatefulSet
metadata: { name: db }
spec:
  replicas: 1
  selector: { matchLabels: { app: db } }
  template:
    metadata: { labels: { app: db } }
    spec:
      containers: [{ name: main, resources: { requests: { cpu: "2", memory: 8Gi } } }]
      volumes: [{ name: data, persistentVolumeClaim: { claimName: data } }]
