apiVersion: apps/v1
kind: Deployment
metadata:
  name: veingate-preprocess
  labels: {app.kubernetes.io/component: preprocess}
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {app.kubernetes.io/component: preprocess}
  template:
    metadata:
      labels: {app.kubernetes.io/component: preprocess}
    spec:
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/component: preprocess}
      containers:
        - name: veingate
          args: [serve, preprocess, --config, /etc/veingate/veingate.ini]
          resources:
            requests: {cpu: 200m, memory: 64Mi}
            limits: {cpu: "2", memory: 1Gi}
      volumes:
        - name: site
          projected:
            defaultMode: 0440
            sources:
              - configMap: {name: veingate-config}
              - secret: {name: veingate-preprocess}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: veingate-preprocess
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/component: preprocess}
---
apiVersion: v1
kind: Service
metadata:
  name: veingate-preprocess
spec:
  clusterIP: None
  selector: {app.kubernetes.io/component: preprocess}
  ports: [{name: grpc, port: 7443}]
