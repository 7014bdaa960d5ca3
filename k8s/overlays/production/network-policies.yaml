# EDIT: where PostgreSQL is.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: veingate-to-postgresql
  namespace: veingate
spec:
  podSelector:
    matchExpressions:
      - {key: app.kubernetes.io/component, operator: In, values: [coordinator, matcher]}
  policyTypes: [Egress]
  egress:
    - to:
        - ipBlock: {cidr: 192.0.2.10/32}
      ports: [{port: 5432}]
---
# EDIT: where Redis is.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: veingate-to-redis
  namespace: veingate
spec:
  podSelector:
    matchExpressions:
      - {key: app.kubernetes.io/component, operator: In, values: [matcher]}
  policyTypes: [Egress]
  egress:
    - to:
        - ipBlock: {cidr: 192.0.2.11/32}
      ports: [{port: 6379}]
