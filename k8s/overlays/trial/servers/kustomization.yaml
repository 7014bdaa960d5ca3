apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: veingate
resources:
  - postgresql.yaml
  - redis.yaml
  - network-policies.yaml
configMapGenerator:
  - name: veingate-postgresql
    files: [start-postgresql.sh, roles.sql]
