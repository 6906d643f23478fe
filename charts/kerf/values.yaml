clusterName: ""
mode: observe
installCRDs: true
config: {}
serviceAccount:
  create: true
  name: ""
  annotations: {}
