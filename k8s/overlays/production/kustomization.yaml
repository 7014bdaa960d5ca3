# Two or more of everything, with your own PostgreSQL and Redis. Change what is marked EDIT, here and in the
# files beside this one.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../base
  - network-policies.yaml
  - lobby
images:
  # EDIT: where you pushed the image.
  - {name: veingate, newName: registry.example.com/veingate, newTag: 0.1.0}
configMapGenerator:
  - name: veingate-settings
    namespace: veingate
    behavior: merge
    literals:
      # EDIT: a line for each camera, and any other setting.
      - VEINGATE__DEVICE_LOBBY__ADDRESS=veingate-capture-lobby.veingate-cameras:7443
patches:
  # EDIT: a storage class that several nodes can mount at once, and whose volumes are retained.
  - target: {kind: PersistentVolumeClaim, name: veingate-journal}
    patch: |
      - {op: add, path: /spec/storageClassName, value: shared}
  # EDIT: the networks that your doors and administrators are on. The balancer must pass TLS through.
  - target: {kind: Service, name: veingate}
    patch: |
      - {op: add, path: /spec/type, value: LoadBalancer}
      - {op: add, path: /spec/loadBalancerSourceRanges, value: [10.0.0.0/8, 172.16.0.0/12, 192.168.0.0/16]}
  # Remove this if no camera uses camera-devices.
  - target: {kind: Namespace, name: veingate-cameras}
    patch: |
      - {op: replace, path: /metadata/labels/pod-security.kubernetes.io~1enforce, value: privileged}
      - {op: remove, path: /metadata/labels/pod-security.kubernetes.io~1warn}
