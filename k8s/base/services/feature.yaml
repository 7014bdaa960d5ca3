apiVersion: apps/v1
kind: Deployment
metadata:
  name: veingate-feature
  labels: {app.kubernetes.io/component: feature}
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {app.kubernetes.io/component: feature}
  template:
    metadata:
      labels: {app.kubernetes.io/component: feature}
    spec:
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/component: feature}
      containers:
        - name: veingate
          args: [serve, feature, --config, /etc/veingate/veingate.ini]
          # The limit leaves room to train a projection.
          resources:
            requests: {cpu: 100m, memory: 64Mi}
            limits: {cpu: "2", memory: 1Gi}
      volumes:
        - name: site
          projected:
            defaultMode: 0440
            sources:
              - configMap: {name: veingate-config}
              - secret: {name: veingate-feature}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: veingate-feature
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/component: feature}
---
apiVersion: v1
kind: Service
metadata:
  name: veingate-feature
spec:
  clusterIP: None
  selector: {app.kubernetes.io/component: feature}
  ports: [{name: grpc, port: 7443}]
