apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: veingate
labels:
  - pairs: {app.kubernetes.io/name: veingate}
    includeSelectors: true
resources:
  - coordinator.yaml
  - preprocess.yaml
  - liveness.yaml
  - feature.yaml
  - matcher.yaml
components:
  - ../../pod
configMapGenerator:
  - name: veingate-config
    files: [veingate.ini]
  - name: veingate-settings
