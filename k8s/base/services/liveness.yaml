apiVersion: apps/v1
kind: Deployment
metadata:
  name: veingate-liveness
  labels: {app.kubernetes.io/component: liveness}
spec:
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {app.kubernetes.io/component: liveness}
  template:
    metadata:
      labels: {app.kubernetes.io/component: liveness}
    spec:
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/component: liveness}
      containers:
        - name: veingate
          args: [serve, liveness, --config, /etc/veingate/veingate.ini]
          # The autoscaler's target is a share of the request.
          resources:
            requests: {cpu: 250m, memory: 64Mi}
            limits: {cpu: "2", memory: 256Mi}
      volumes:
        - name: site
          projected:
            defaultMode: 0440
            sources:
              - configMap: {name: veingate-config}
              - secret: {name: veingate-liveness}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: veingate-liveness
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/component: liveness}
---
apiVersion: v1
kind: Service
metadata:
  name: veingate-liveness
spec:
  clusterIP: None
  selector: {app.kubernetes.io/component: liveness}
  ports: [{name: grpc, port: 7443}]
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: veingate-liveness
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: veingate-liveness}
  minReplicas: 2
  maxReplicas: 16
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}
  behavior:
    # A shift change comes in waves.
    scaleDown: {stabilizationWindowSeconds: 600}
