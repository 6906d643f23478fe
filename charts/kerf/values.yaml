# The cluster's name in EKS and in its instances' tags. The only value that must be given.
clusterName: ""
# observe only records and advises, and is safe beside Karpenter. manage acts.
mode: observe
# The name or URL of the SQS queue of interruptions. Only a manager reads it.
interruptionQueue: ""
# Needed only where neither IRSA nor EKS Pod Identity sets AWS_REGION.
region: ""
# Whether pods have IPv6 addresses.
ipv6: false
# Lets a manager steer scale-downs, and start a lone replica's successor first. A ValidatingAdmissionPolicy confines
# the right to one label and three annotations. False withholds it, as does a Kubernetes older than 1.30.
patchPods: true
# Gives a manager's requests the priority that those from kube-system have, so that a busy API server cannot starve it.
flowSchemas: true
# As in Karpenter's chart: minValuesPolicy, preferencePolicy, reservedENIs, vmMemoryOverheadPercent, batchIdleDuration,
# batchMaxDuration, isolatedVPC and enableZonalShift.
settings: {}
# On-demand dollars an hour by instance type, such as m6i.large: 0.0864, in place of AWS's list prices.
prices: {}
# Any other key of Kerf's config file, such as poolDefaults, fleet, logLevel or leaseNamespace.
config: {}

# Creates those of the three CRDs that the cluster lacks. None is ever changed or removed.
installCRDs: true

# No image is published: build the repository's Dockerfile, and push it to a registry of yours.
image:
  repository: kerf
  # By default the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

serviceAccount:
  create: true
  name: ""
  # For IRSA: eks.amazonaws.com/role-arn.
  annotations: {}

# Without brokers, one replica keeps the log on this volume, which outlives the release.
volume:
  # Keep it above config.logMaxMebibytes.
  size: 4Gi
  # By default the cluster's. A new EKS cluster has no default, and no EBS CSI driver.
  storageClassName: ""
  existingClaim: ""

kafka:
  # As host:port. With any, the log is a topic, and there is a warm standby.
  brokers: []
  replicas: 2
  # Implied by the next two, and by aws-msk-iam.
  tls: false
  # A Secret with ca.crt, where the system does not trust the brokers' authority.
  caSecret: ""
  # For mutual TLS: a Secret with tls.crt and tls.key.
  certificateSecret: ""
  # scram-sha-256, scram-sha-512 or aws-msk-iam.
  sasl: ""
  # For SCRAM: a Secret with username and password.
  credentialsSecret: ""

# The controller's own API and dashboard. Without tokens it serves only probes and metrics.
api:
  # A Secret with the key read-tokens.
  tokensSecret: ""
  # Names under which it is reached, beside its Service's.
  allowedHosts: []

resources:
  requests: { cpu: 500m, memory: 1Gi }
  limits: { memory: 2Gi }
priorityClassName: system-cluster-critical
# Off every node of a NodePool, so that Kerf cannot remove the node under itself.
affinity:
  nodeAffinity:
    requiredDuringSchedulingIgnoredDuringExecution:
      nodeSelectorTerms:
        - matchExpressions:
            - { key: karpenter.sh/nodepool, operator: DoesNotExist }
nodeSelector:
  kubernetes.io/os: linux
tolerations:
  - { key: CriticalAddonsOnly, operator: Exists }
# Default, where the cluster's DNS runs on nodes that Kerf must launch first.
dnsPolicy: ClusterFirst
podAnnotations: {}
podLabels: {}
# Added to every container, such as HTTPS_PROXY and NO_PROXY.
env: []

# The fleet's hub and dashboard, on the same brokers. A fleet needs one, in any of its clusters.
hub:
  enabled: false
  # A Secret with the keys read-tokens and write-tokens. Required.
  tokensSecret: ""
  # Names under which it is reached, beside its Service's.
  allowedHosts: []
  # The hub has no rights in the cluster. For aws-msk-iam, give it a role here.
  serviceAccountAnnotations: {}
  resources:
    requests: { cpu: 250m, memory: 512Mi }
    limits: { memory: 2Gi }

# These two need the Prometheus Operator's CRDs.
serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}
alerts:
  enabled: false
  labels: {}
  # Where you keep docs/how-to/runbook.md. Each alert links to its own heading there.
  runbookUrl: docs/how-to/runbook.md

# A ConfigMap with the dashboard in grafana.json, for Grafana's sidecar to load.
grafana:
  enabled: false
  # One that the sidecar watches. By default the release's.
  namespace: ""
  labels: { grafana_dashboard: "1" }
  # Such as grafana_folder.
  annotations: {}
