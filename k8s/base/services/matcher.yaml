apiVersion: apps/v1
kind: Deployment
metadata:
  name: veingate-matcher
  labels: {app.kubernetes.io/component: matcher}
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {app.kubernetes.io/component: matcher}
  template:
    metadata:
      labels: {app.kubernetes.io/component: matcher}
    spec:
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/component: matcher}
      containers:
        - name: veingate
          args: [serve, matcher, --config, /etc/veingate/veingate.ini]
          env:
            - name: VEINGATE__MATCHER__STORE
              valueFrom: {secretKeyRef: {name: veingate-matcher, key: store}}
            - name: VEINGATE__REDIS__ADDRESS
              valueFrom: {secretKeyRef: {name: veingate-matcher, key: redis-address}}
            - name: VEINGATE__REDIS__USER
              valueFrom: {secretKeyRef: {name: veingate-matcher, key: redis-user}}
            - name: VEINGATE__REDIS__PASSWORD
              valueFrom: {secretKeyRef: {name: veingate-matcher, key: redis-password}}
          # Up to 100,000 palms; docs/deployment.md has larger sites.
          resources:
            requests: {cpu: 250m, memory: 128Mi}
            limits: {cpu: "2", memory: 512Mi}
      volumes:
        - name: site
          projected:
            defaultMode: 0440
            sources:
              - configMap: {name: veingate-config}
              - secret: {name: veingate-matcher}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: veingate-matcher
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/component: matcher}
---
apiVersion: v1
kind: Service
metadata:
  name: veingate-matcher
spec:
  clusterIP: None
  selector: {app.kubernetes.io/component: matcher}
  ports: [{name: grpc, port: 7443}]
