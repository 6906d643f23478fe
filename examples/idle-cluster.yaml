# A made-up cluster at 09:00 UTC on 2027-01-04. Its pool removes a node that has been empty for 10 minutes.
apiVersion: v1
kind: List
items:
  - apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: { name: default, uid: 00000000-0000-4000-8000-000000000001, creationTimestamp: "2027-01-04T05:00:00Z" }
    spec:
      disruption:
        consolidationPolicy: WhenEmpty
        consolidateAfter: 10m
        budgets:
          - nodes: 50%
      template:
        spec:
          nodeClassRef: { group: karpenter.k8s.aws, kind: EC2NodeClass, name: default }
          requirements:
            - { key: karpenter.sh/capacity-type, operator: In, values: [on-demand] }
            - { key: kubernetes.io/arch, operator: In, values: [amd64] }
  - apiVersion: karpenter.k8s.aws/v1
    kind: EC2NodeClass
    metadata: { name: default, uid: 00000000-0000-4000-8000-000000000002, creationTimestamp: "2027-01-04T05:00:00Z" }
    spec:
      role: example-node
      amiSelectorTerms:
        - alias: al2023@latest
      subnetSelectorTerms:
        - tags: { karpenter.sh/discovery: example }
      securityGroupSelectorTerms:
        - tags: { karpenter.sh/discovery: example }
  - apiVersion: policy/v1
    kind: PodDisruptionBudget
    metadata:
      namespace: shop
      name: web
      uid: 00000000-0000-4000-8000-000000000021
      creationTimestamp: "2027-01-04T06:00:00Z"
      generation: 1
    spec:
      maxUnavailable: 1
      selector: { matchLabels: { app: web } }
    status: { observedGeneration: 1, expectedPods: 2, desiredHealthy: 1, currentHealthy: 2, disruptionsAllowed: 1 }
  - apiVersion: apps/v1
    kind: DaemonSet
    metadata: { namespace: kube-system, name: log-agent, uid: 00000000-0000-4000-8000-000000000003 }
    spec:
      selector: { matchLabels: { app: log-agent } }
      template:
        metadata: { labels: { app: log-agent } }
        spec:
          tolerations: [{ operator: Exists }]
          containers: [{ name: main, resources: { requests: { cpu: 50m, memory: 64Mi } } }]

  # A busy node.
  - apiVersion: v1
    kind: Node
    metadata:
      name: ip-10-0-1-11.ec2.internal
      uid: 00000000-0000-4000-8000-000000000004
      creationTimestamp: "2027-01-04T06:00:30Z"
      finalizers: [karpenter.sh/termination]
      labels:
        karpenter.sh/registered: "true"
        karpenter.sh/initialized: "true"
        kubernetes.io/hostname: ip-10-0-1-11.ec2.internal
        karpenter.sh/nodepool: default
        karpenter.sh/capacity-type: on-demand
        kubernetes.io/arch: amd64
        kubernetes.io/os: linux
        node.kubernetes.io/instance-type: m6i.xlarge
        topology.kubernetes.io/zone: us-east-1a
    spec:
      providerID: aws:///us-east-1a/i-0a1b2c3d4e5f60011
    status:
      capacity: { cpu: "4", memory: 15700Mi, pods: "58" }
      allocatable: { cpu: 3920m, memory: 14700Mi, pods: "58" }
      conditions:
        - type: Ready
          status: "True"
          lastTransitionTime: "2027-01-04T06:01:00Z"
          lastHeartbeatTime: "2027-01-04T09:00:00Z"
  - apiVersion: karpenter.sh/v1
    kind: NodeClaim
    metadata:
      name: default-7xk2p
      uid: 00000000-0000-4000-8000-000000000005
      creationTimestamp: "2027-01-04T06:00:00Z"
      finalizers: [karpenter.sh/termination]
      labels:
        karpenter.sh/nodepool: default
        karpenter.sh/capacity-type: on-demand
        kubernetes.io/arch: amd64
        kubernetes.io/os: linux
        node.kubernetes.io/instance-type: m6i.xlarge
        topology.kubernetes.io/zone: us-east-1a
    spec:
      nodeClassRef: { group: karpenter.k8s.aws, kind: EC2NodeClass, name: default }
      requirements: [{ key: node.kubernetes.io/instance-type, operator: In, values: [m6i.xlarge] }]
    status:
      nodeName: ip-10-0-1-11.ec2.internal
      providerID: aws:///us-east-1a/i-0a1b2c3d4e5f60011
      lastPodEventTime: "2027-01-04T06:02:00Z"
      capacity: { cpu: "4", memory: 15700Mi, pods: "58" }
      allocatable: { cpu: 3920m, memory: 14700Mi, pods: "58" }
      conditions:
        - { type: Launched, status: "True", lastTransitionTime: "2027-01-04T06:00:05Z" }
        - { type: Registered, status: "True", lastTransitionTime: "2027-01-04T06:00:30Z" }
        - { type: Initialized, status: "True", lastTransitionTime: "2027-01-04T06:01:00Z" }
        - { type: Ready, status: "True", lastTransitionTime: "2027-01-04T06:01:00Z" }
  - apiVersion: v1
    kind: Pod
    metadata:
      namespace: kube-system
      name: log-agent-p2kx7
      uid: 00000000-0000-4000-8000-000000000006
      creationTimestamp: "2027-01-04T06:00:30Z"
      labels: { app: log-agent }
      ownerReferences: [{ kind: DaemonSet, name: log-agent, controller: true }]
    spec:
      nodeName: ip-10-0-1-11.ec2.internal
      tolerations: [{ operator: Exists }]
      containers: [{ name: main, resources: { requests: { cpu: 50m, memory: 64Mi } } }]
    status:
      phase: Running
      startTime: "2027-01-04T06:00:30Z"
      conditions:
        - { type: PodScheduled, status: "True", lastTransitionTime: "2027-01-04T06:00:30Z" }
        - { type: Ready, status: "True", lastTransitionTime: "2027-01-04T06:00:30Z" }
  - apiVersion: v1
    kind: Pod
    metadata:
      namespace: shop
      name: web-6d5f7c9b8-h2j7c
      uid: 00000000-0000-4000-8000-000000000007
      creationTimestamp: "2027-01-04T06:02:00Z"
      labels: { app: web }
      ownerReferences: [{ kind: ReplicaSet, name: web-6d5f7c9b8, controller: true }]
    spec:
      nodeName: ip-10-0-1-11.ec2.internal
      containers: [{ name: main, resources: { requests: { cpu: 1500m, memory: 4Gi } } }]
    status:
      phase: Running
      startTime: "2027-01-04T06:02:00Z"
      conditions:
        - { type: PodScheduled, status: "True", lastTransitionTime: "2027-01-04T06:02:00Z" }
        - { type: Ready, status: "True", lastTransitionTime: "2027-01-04T06:02:00Z" }
  - apiVersion: v1
    kind: Pod
    metadata:
      namespace: shop
      name: web-6d5f7c9b8-r8m4x
      uid: 00000000-0000-4000-8000-000000000008
      creationTimestamp: "2027-01-04T06:02:00Z"
      labels: { app: web }
      ownerReferences: [{ kind: ReplicaSet, name: web-6d5f7c9b8, controller: true }]
    spec:
      nodeName: ip-10-0-1-11.ec2.internal
      containers: [{ name: main, resources: { requests: { cpu: 1500m, memory: 4Gi } } }]
    status:
      phase: Running
      startTime: "2027-01-04T06:02:00Z"
      conditions:
        - { type: PodScheduled, status: "True", lastTransitionTime: "2027-01-04T06:02:00Z" }
        - { type: Ready, status: "True", lastTransitionTime: "2027-01-04T06:02:00Z" }

  # Empty since 08:20.
  - apiVersion: v1
    kind: Node
    metadata:
      name: ip-10-0-1-12.ec2.internal
      uid: 00000000-0000-4000-8000-000000000009
      creationTimestamp: "2027-01-04T06:00:30Z"
      finalizers: [karpenter.sh/termination]
      labels:
        karpenter.sh/registered: "true"
        karpenter.sh/initialized: "true"
        kubernetes.io/hostname: ip-10-0-1-12.ec2.internal
        karpenter.sh/nodepool: default
        karpenter.sh/capacity-type: on-demand
        kubernetes.io/arch: amd64
        kubernetes.io/os: linux
        node.kubernetes.io/instance-type: m6i.xlarge
        topology.kubernetes.io/zone: us-east-1a
    spec:
      providerID: aws:///us-east-1a/i-0a1b2c3d4e5f60012
    status:
      capacity: { cpu: "4", memory: 15700Mi, pods: "58" }
      allocatable: { cpu: 3920m, memory: 14700Mi, pods: "58" }
      conditions:
        - type: Ready
          status: "True"
          lastTransitionTime: "2027-01-04T06:01:00Z"
          lastHeartbeatTime: "2027-01-04T09:00:00Z"
  - apiVersion: karpenter.sh/v1
    kind: NodeClaim
    metadata:
      name: default-b9d4m
      uid: 00000000-0000-4000-8000-000000000010
      creationTimestamp: "2027-01-04T06:00:00Z"
      finalizers: [karpenter.sh/termination]
      labels:
        karpenter.sh/nodepool: default
        karpenter.sh/capacity-type: on-demand
        kubernetes.io/arch: amd64
        kubernetes.io/os: linux
        node.kubernetes.io/instance-type: m6i.xlarge
        topology.kubernetes.io/zone: us-east-1a
    spec:
      nodeClassRef: { group: karpenter.k8s.aws, kind: EC2NodeClass, name: default }
      requirements: [{ key: node.kubernetes.io/instance-type, operator: In, values: [m6i.xlarge] }]
    status:
      nodeName: ip-10-0-1-12.ec2.internal
      providerID: aws:///us-east-1a/i-0a1b2c3d4e5f60012
      lastPodEventTime: "2027-01-04T08:20:00Z"
      capacity: { cpu: "4", memory: 15700Mi, pods: "58" }
      allocatable: { cpu: 3920m, memory: 14700Mi, pods: "58" }
      conditions:
        - { type: Launched, status: "True", lastTransitionTime: "2027-01-04T06:00:05Z" }
        - { type: Registered, status: "True", lastTransitionTime: "2027-01-04T06:00:30Z" }
        - { type: Initialized, status: "True", lastTransitionTime: "2027-01-04T06:01:00Z" }
        - { type: Ready, status: "True", lastTransitionTime: "2027-01-04T06:01:00Z" }
  - apiVersion: v1
    kind: Pod
    metadata:
      namespace: kube-system
      name: log-agent-m4d9b
      uid: 00000000-0000-4000-8000-000000000011
      creationTimestamp: "2027-01-04T06:00:30Z"
      labels: { app: log-agent }
      ownerReferences: [{ kind: DaemonSet, name: log-agent, controller: true }]
    spec:
      nodeName: ip-10-0-1-12.ec2.internal
      tolerations: [{ operator: Exists }]
      containers: [{ name: main, resources: { requests: { cpu: 50m, memory: 64Mi } } }]
    status:
      phase: Running
      startTime: "2027-01-04T06:00:30Z"
      conditions:
        - { type: PodScheduled, status: "True", lastTransitionTime: "2027-01-04T06:00:30Z" }
        - { type: Ready, status: "True", lastTransitionTime: "2027-01-04T06:00:30Z" }

  # Empty, but a CronJob's pod lands here every 5 minutes and resets the clock.
  - apiVersion: v1
    kind: Node
    metadata:
      name: ip-10-0-1-13.ec2.internal
      uid: 00000000-0000-4000-8000-000000000012
      creationTimestamp: "2027-01-04T06:00:30Z"
      finalizers: [karpenter.sh/termination]
      labels:
        karpenter.sh/registered: "true"
        karpenter.sh/initialized: "true"
        kubernetes.io/hostname: ip-10-0-1-13.ec2.internal
        karpenter.sh/nodepool: default
        karpenter.sh/capacity-type: on-demand
        kubernetes.io/arch: amd64
        kubernetes.io/os: linux
        node.kubernetes.io/instance-type: m6i.large
        topology.kubernetes.io/zone: us-east-1a
    spec:
      providerID: aws:///us-east-1a/i-0a1b2c3d4e5f60013
    status:
      capacity: { cpu: "2", memory: 7700Mi, pods: "29" }
      allocatable: { cpu: 1930m, memory: 7000Mi, pods: "29" }
      conditions:
        - type: Ready
          status: "True"
          lastTransitionTime: "2027-01-04T06:01:00Z"
          lastHeartbeatTime: "2027-01-04T09:00:00Z"
  - apiVersion: karpenter.sh/v1
    kind: NodeClaim
    metadata:
      name: default-q5w8z
      uid: 00000000-0000-4000-8000-000000000013
      creationTimestamp: "2027-01-04T06:00:00Z"
      finalizers: [karpenter.sh/termination]
      labels:
        karpenter.sh/nodepool: default
        karpenter.sh/capacity-type: on-demand
        kubernetes.io/arch: amd64
        kubernetes.io/os: linux
        node.kubernetes.io/instance-type: m6i.large
        topology.kubernetes.io/zone: us-east-1a
    spec:
      nodeClassRef: { group: karpenter.k8s.aws, kind: EC2NodeClass, name: default }
      requirements: [{ key: node.kubernetes.io/instance-type, operator: In, values: [m6i.large] }]
    status:
      nodeName: ip-10-0-1-13.ec2.internal
      providerID: aws:///us-east-1a/i-0a1b2c3d4e5f60013
      lastPodEventTime: "2027-01-04T08:57:20Z"
      capacity: { cpu: "2", memory: 7700Mi, pods: "29" }
      allocatable: { cpu: 1930m, memory: 7000Mi, pods: "29" }
      conditions:
        - { type: Launched, status: "True", lastTransitionTime: "2027-01-04T06:00:05Z" }
        - { type: Registered, status: "True", lastTransitionTime: "2027-01-04T06:00:30Z" }
        - { type: Initialized, status: "True", lastTransitionTime: "2027-01-04T06:01:00Z" }
        - { type: Ready, status: "True", lastTransitionTime: "2027-01-04T06:01:00Z" }
  - apiVersion: v1
    kind: Pod
    metadata:
      namespace: kube-system
      name: log-agent-z8w5q
      uid: 00000000-0000-4000-8000-000000000014
      creationTimestamp: "2027-01-04T06:00:30Z"
      labels: { app: log-agent }
      ownerReferences: [{ kind: DaemonSet, name: log-agent, controller: true }]
    spec:
      nodeName: ip-10-0-1-13.ec2.internal
      tolerations: [{ operator: Exists }]
      containers: [{ name: main, resources: { requests: { cpu: 50m, memory: 64Mi } } }]
    status:
      phase: Running
      startTime: "2027-01-04T06:00:30Z"
      conditions:
        - { type: PodScheduled, status: "True", lastTransitionTime: "2027-01-04T06:00:30Z" }
        - { type: Ready, status: "True", lastTransitionTime: "2027-01-04T06:00:30Z" }
  - apiVersion: v1
    kind: Pod
    metadata:
      namespace: shop
      name: report-29984207-f4g9k
      uid: 00000000-0000-4000-8000-000000000015
      creationTimestamp: "2027-01-04T08:47:00Z"
      labels: { app: report }
      ownerReferences: [{ kind: Job, name: report-29984207, controller: true }]
    spec:
      nodeName: ip-10-0-1-13.ec2.internal
      containers: [{ name: main, resources: { requests: { cpu: 100m, memory: 128Mi } } }]
    status:
      phase: Succeeded
      startTime: "2027-01-04T08:47:00Z"
      conditions:
        - { type: PodScheduled, status: "True", lastTransitionTime: "2027-01-04T08:47:00Z" }
        - { type: Ready, status: "False", lastTransitionTime: "2027-01-04T08:47:20Z" }
      containerStatuses: [{ name: main, state: { terminated: { finishedAt: "2027-01-04T08:47:20Z" } } }]
  - apiVersion: v1
    kind: Pod
    metadata:
      namespace: shop
      name: report-29984212-l6n2s
      uid: 00000000-0000-4000-8000-000000000016
      creationTimestamp: "2027-01-04T08:52:00Z"
      labels: { app: report }
      ownerReferences: [{ kind: Job, name: report-29984212, controller: true }]
    spec:
      nodeName: ip-10-0-1-13.ec2.internal
      containers: [{ name: main, resources: { requests: { cpu: 100m, memory: 128Mi } } }]
    status:
      phase: Succeeded
      startTime: "2027-01-04T08:52:00Z"
      conditions:
        - { type: PodScheduled, status: "True", lastTransitionTime: "2027-01-04T08:52:00Z" }
        - { type: Ready, status: "False", lastTransitionTime: "2027-01-04T08:52:20Z" }
      containerStatuses: [{ name: main, state: { terminated: { finishedAt: "2027-01-04T08:52:20Z" } } }]
  - apiVersion: v1
    kind: Pod
    metadata:
      namespace: shop
      name: report-29984217-w7z5d
      uid: 00000000-0000-4000-8000-000000000017
      creationTimestamp: "2027-01-04T08:57:00Z"
      labels: { app: report }
      ownerReferences: [{ kind: Job, name: report-29984217, controller: true }]
    spec:
      nodeName: ip-10-0-1-13.ec2.internal
      containers: [{ name: main, resources: { requests: { cpu: 100m, memory: 128Mi } } }]
    status:
      phase: Succeeded
      startTime: "2027-01-04T08:57:00Z"
      conditions:
        - { type: PodScheduled, status: "True", lastTransitionTime: "2027-01-04T08:57:00Z" }
        - { type: Ready, status: "False", lastTransitionTime: "2027-01-04T08:57:20Z" }
      containerStatuses: [{ name: main, state: { terminated: { finishedAt: "2027-01-04T08:57:20Z" } } }]

  # Empty since 07:30, but someone has asked for it to be kept.
  - apiVersion: v1
    kind: Node
    metadata:
      name: ip-10-0-1-14.ec2.internal
      uid: 00000000-0000-4000-8000-000000000018
      creationTimestamp: "2027-01-04T06:00:30Z"
      finalizers: [karpenter.sh/termination]
      annotations: { karpenter.sh/do-not-disrupt: "true" }
      labels:
        karpenter.sh/registered: "true"
        karpenter.sh/initialized: "true"
        kubernetes.io/hostname: ip-10-0-1-14.ec2.internal
        karpenter.sh/nodepool: default
        karpenter.sh/capacity-type: on-demand
        kubernetes.io/arch: amd64
        kubernetes.io/os: linux
        node.kubernetes.io/instance-type: r6i.large
        topology.kubernetes.io/zone: us-east-1a
    spec:
      providerID: aws:///us-east-1a/i-0a1b2c3d4e5f60014
    status:
      capacity: { cpu: "2", memory: 15700Mi, pods: "29" }
      allocatable: { cpu: 1930m, memory: 15000Mi, pods: "29" }
      conditions:
        - type: Ready
          status: "True"
          lastTransitionTime: "2027-01-04T06:01:00Z"
          lastHeartbeatTime: "2027-01-04T09:00:00Z"
  - apiVersion: karpenter.sh/v1
    kind: NodeClaim
    metadata:
      name: default-t3v6n
      uid: 00000000-0000-4000-8000-000000000019
      creationTimestamp: "2027-01-04T06:00:00Z"
      finalizers: [karpenter.sh/termination]
      labels:
        karpenter.sh/nodepool: default
        karpenter.sh/capacity-type: on-demand
        kubernetes.io/arch: amd64
        kubernetes.io/os: linux
        node.kubernetes.io/instance-type: r6i.large
        topology.kubernetes.io/zone: us-east-1a
    spec:
      nodeClassRef: { group: karpenter.k8s.aws, kind: EC2NodeClass, name: default }
      requirements: [{ key: node.kubernetes.io/instance-type, operator: In, values: [r6i.large] }]
    status:
      nodeName: ip-10-0-1-14.ec2.internal
      providerID: aws:///us-east-1a/i-0a1b2c3d4e5f60014
      lastPodEventTime: "2027-01-04T07:30:00Z"
      capacity: { cpu: "2", memory: 15700Mi, pods: "29" }
      allocatable: { cpu: 1930m, memory: 15000Mi, pods: "29" }
      conditions:
        - { type: Launched, status: "True", lastTransitionTime: "2027-01-04T06:00:05Z" }
        - { type: Registered, status: "True", lastTransitionTime: "2027-01-04T06:00:30Z" }
        - { type: Initialized, status: "True", lastTransitionTime: "2027-01-04T06:01:00Z" }
        - { type: Ready, status: "True", lastTransitionTime: "2027-01-04T06:01:00Z" }
  - apiVersion: v1
    kind: Pod
    metadata:
      namespace: kube-system
      name: log-agent-n6v3t
      uid: 00000000-0000-4000-8000-000000000020
      creationTimestamp: "2027-01-04T06:00:30Z"
      labels: { app: log-agent }
      ownerReferences: [{ kind: DaemonSet, name: log-agent, controller: true }]
    spec:
      nodeName: ip-10-0-1-14.ec2.internal
      tolerations: [{ operator: Exists }]
      containers: [{ name: main, resources: { requests: { cpu: 50m, memory: 64Mi } } }]
    status:
      phase: Running
      startTime: "2027-01-04T06:00:30Z"
      conditions:
        - { type: PodScheduled, status: "True", lastTransitionTime: "2027-01-04T06:00:30Z" }
        - { type: Ready, status: "True", lastTransitionTime: "2027-01-04T06:00:30Z" }
