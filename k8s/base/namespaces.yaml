apiVersion: v1
kind: Namespace
metadata:
  name: veingate
  labels:
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
---
# Apart, so that what a camera's device files need is never granted beside the keys.
apiVersion: v1
kind: Namespace
metadata:
  name: veingate-cameras
  labels:
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
