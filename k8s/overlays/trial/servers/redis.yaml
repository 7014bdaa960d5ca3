# A cache of sealed templates, so nothing is saved.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: veingate-redis
spec:
  selector:
    matchLabels: {app.kubernetes.io/component: redis}
  template:
    metadata:
      labels: {app.kubernetes.io/component: redis}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        runAsGroup: 999
        fsGroup: 999
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: redis
          image: redis:7.0-bookworm
          # The password goes in on standard input, where no process list shows it.
          command:
            - sh
            - -c
            - |
              exec redis-server - <<END
              bind 0.0.0.0
              requirepass $REDIS_PASSWORD
              save ""
              maxmemory 128mb
              maxmemory-policy allkeys-lru
              END
          envFrom:
            - secretRef: {name: veingate-redis}
          ports: [{name: redis, containerPort: 6379}]
          startupProbe:
            tcpSocket: {port: redis}
            periodSeconds: 2
            failureThreshold: 30
          readinessProbe:
            tcpSocket: {port: redis}
          livenessProbe:
            tcpSocket: {port: redis}
          resources:
            requests: {cpu: 20m, memory: 64Mi}
            limits: {cpu: "1", memory: 256Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
---
apiVersion: v1
kind: Service
metadata:
  name: veingate-redis
spec:
  selector: {app.kubernetes.io/component: redis}
  ports: [{name: redis, port: 6379}]
