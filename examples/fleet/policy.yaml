# kerf fleet apply examples/fleet/policy.yaml
apiVersion: kerf.dev/v1
kind: FleetPolicy
spec:
  limits:
    # With no selector, a limit is over every cluster.
    - name: everywhere
      nodes: 10%
    - name: production
      selector: env=prod
      nodes: 4
      clusters: 2
