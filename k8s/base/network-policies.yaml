# Nothing passes but Prometheus, and what a policy below or in an overlay adds.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: veingate-default
  namespace: veingate
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels: {veingate.io/monitoring: "true"}
      ports: [{port: 9464}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: veingate-default
  namespace: veingate-cameras
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels: {veingate.io/monitoring: "true"}
      ports: [{port: 9464}]
---
# Clients may be anywhere; each needs a certificate.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: veingate-coordinator
  namespace: veingate
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/component: coordinator}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{port: 7443}]
  egress:
    - to:
        - podSelector:
            matchExpressions:
              - {key: app.kubernetes.io/component, operator: In, values: [preprocess, liveness, feature, matcher]}
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: veingate-cameras}
          podSelector:
            matchLabels: {app.kubernetes.io/component: capture}
      ports: [{port: 7443}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: veingate-workers
  namespace: veingate
spec:
  podSelector:
    matchExpressions:
      - {key: app.kubernetes.io/component, operator: In, values: [preprocess, liveness, feature, matcher]}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {app.kubernetes.io/component: coordinator}
      ports: [{port: 7443}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: veingate-capture
  namespace: veingate-cameras
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/component: capture}
  policyTypes: [Ingress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: veingate}
          podSelector:
            matchLabels: {app.kubernetes.io/component: coordinator}
      ports: [{port: 7443}]
---
# The other services call nobody, so they need no names.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: veingate-dns
  namespace: veingate
spec:
  podSelector:
    matchExpressions:
      - {key: app.kubernetes.io/component, operator: In, values: [coordinator, matcher]}
  policyTypes: [Egress]
  egress:
    - to:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: kube-system}
          podSelector:
            matchLabels: {k8s-app: kube-dns}
      ports: [{port: 53, protocol: UDP}, {port: 53}]
