# One camera. An overlay uses this once for each, as overlays/production/lobby does: a camera has its own
# address and its own certificate, so that no node can answer for another's.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: veingate-cameras
labels:
  - pairs: {app.kubernetes.io/name: veingate, app.kubernetes.io/component: capture}
    includeSelectors: true
resources:
  - capture.yaml
components:
  - ../pod
configMapGenerator:
  - name: veingate-capture
    files: [veingate.ini]
  - name: veingate-settings
