# EDIT: a USB camera, on the node labelled veingate.io/camera=lobby. Copy this folder for each camera.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../../../camera]
components: [../../../camera-devices]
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
      - VEINGATE__DEVICE_LOBBY__DRIVER=v4l2
      - VEINGATE__DEVICE_LOBBY__CAMERA=/host/dev/video0
