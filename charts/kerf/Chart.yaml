apiVersion: v2
name: kerf
description: A node controller for Kubernetes on EC2 that reads Karpenter's NodePools and logs all that it does
type: application
version: 0.3.0
appVersion: 0.3.0
kubeVersion: ">=1.29.0-0"
keywords: [autoscaling, ec2, karpenter, nodes]
