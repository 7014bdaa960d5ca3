# A simulated camera, on the node labelled veingate.io/camera=lobby.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../../../camera]
transformers: [../../../camera/naming]
nameSuffix: -lobby
labels:
  - pairs: {veingate.io/camera: lobby}
    includeSelectors: true
configMapGenerator:
  - name: veingate-settings
    namespace: veingate-cameras
    behavior: merge
    literals:
      - VEINGATE__DEVICE_LOBBY__DRIVER=simulator
      - VEINGATE__DEVICE_LOBBY__PEOPLE=2
