# kerf fleet rollout start examples/fleet/rollout.yaml
apiVersion: kerf.dev/v1
kind: ImageRollout
metadata:
  name: al2023-v20270104
spec:
  amiSelectorTerms:
    - alias: al2023@v20270104
  waves:
    - name: staging
      selector: env=staging
      soak: 1h
    - name: europe
      selector: env=prod,region in (eu-west-1,eu-central-1)
      soak: 4h
      updated: 90%
    # With no selector, a wave takes every cluster that is left.
    - name: rest
      soak: 30m
  joinWithin: 10m
  illFor: 2m
  maxFailures: 0
  onFailure: halt
