# One of everything, with PostgreSQL and Redis inside the cluster. It fits on one node.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../base
  - servers
  - lobby
images:
  - {name: veingate, newName: veingate, newTag: 0.1.0}
configMapGenerator:
  - name: veingate-settings
    namespace: veingate
    behavior: merge
    literals:
      - VEINGATE__DEVICE_LOBBY__ADDRESS=veingate-capture-lobby.veingate-cameras:7443
replicas:
  - {name: veingate-coordinator, count: 1}
  - {name: veingate-preprocess, count: 1}
  - {name: veingate-feature, count: 1}
  - {name: veingate-matcher, count: 1}
patches:
  - target: {kind: HorizontalPodAutoscaler}
    patch: |
      - {op: replace, path: /spec/minReplicas, value: 1}
      - {op: replace, path: /spec/maxReplicas, value: 3}
  # A small cluster's storage serves one node at a time, so coordinators keep to one node and share it there.
  - target: {kind: PersistentVolumeClaim, name: veingate-journal}
    patch: |
      - {op: replace, path: /spec/accessModes, value: [ReadWriteOnce]}
  - target: {kind: Deployment, name: veingate-coordinator}
    patch: |
      - op: add
        path: /spec/template/spec/affinity
        value:
          podAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              - topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels: {app.kubernetes.io/component: coordinator}
