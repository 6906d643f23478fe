apiVersion: kerf.dev/v1
kind: Scenario
spec:
  description: A training Job gets a GPU node, which goes soon after the Job is done.
  duration: 10m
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
metadata:
  name: gpu
  annotations: { kerf.dev/empty-after: 1m }
spec:
  limits: { nvidia.com/gpu: 8 }
  disruption: { consolidateAfter: 1h }
  template:
    spec:
      nodeClassRef: { group: karpenter.k8s.aws, kind: EC2NodeClass, name: default }
      taints: [{ key: nvidia.com/gpu, effect: NoSchedule }]
      requirements:
        - { key: karpenter.sh/capacity-type, operator: In, values: [on-demand] }
        - { key: karpenter.k8s.aws/instance-family, operator: In, values: [g5, g6] }
---
apiVersion: batch/v1
kind: Job
metadata: { name: train }
spec:
  template:
    metadata: { annotations: { kerf.dev/sim-run-seconds: "300" } }
    spec:
      restartPolicy: Never
      tolerations: [{ key: nvidia.com/gpu, operator: Exists }]
      containers:
        - name: main
          resources: { requests: { cpu: "2", memory: 8Gi }, limits: { nvidia.com/gpu: 1 } }
