apiVersion: apps/v1
kind: Deployment
metadata:
  name: veingate-coordinator
  labels: {app.kubernetes.io/component: coordinator}
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {app.kubernetes.io/component: coordinator}
  template:
    metadata:
      labels: {app.kubernetes.io/component: coordinator}
    spec:
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/component: coordinator}
      initContainers:
        - name: seed
          image: veingate
          args: [--site, /etc/veingate, kubernetes, seed]
          env:
            - name: VEINGATE__COORDINATOR__STORE
              valueFrom: {secretKeyRef: {name: veingate-coordinator, key: store}}
          envFrom:
            - configMapRef: {name: veingate-settings}
          resources:
            requests: {cpu: 100m, memory: 32Mi}
            limits: {cpu: "1", memory: 256Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: site, mountPath: /etc/veingate, readOnly: true}
            - {name: journal, mountPath: /var/lib/veingate}
      containers:
        - name: veingate
          args: [serve, coordinator, --config, /etc/veingate/veingate.ini]
          env:
            - name: VEINGATE__COORDINATOR__STORE
              valueFrom: {secretKeyRef: {name: veingate-coordinator, key: store}}
          # The limit leaves room for a full queue of large frames.
          resources:
            requests: {cpu: 200m, memory: 128Mi}
            limits: {cpu: "2", memory: 1Gi}
          volumeMounts:
            - {name: journal, mountPath: /var/lib/veingate}
      volumes:
        - name: site
          projected:
            defaultMode: 0440
            sources:
              - configMap: {name: veingate-config}
              - secret: {name: veingate-coordinator}
              - secret: {name: veingate-seed}
        - name: journal
          persistentVolumeClaim: {claimName: veingate-journal}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: veingate-coordinator
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/component: coordinator}
---
# What doors and administrators connect to.
apiVersion: v1
kind: Service
metadata:
  name: veingate
spec:
  selector: {app.kubernetes.io/component: coordinator}
  ports: [{name: grpc, port: 7443}]
---
# Erasures and revocations, kept apart from the database so that no earlier state of it can undo them.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: veingate-journal
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 5Gi}
