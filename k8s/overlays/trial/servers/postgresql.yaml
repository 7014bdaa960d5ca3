apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: veingate-postgresql
spec:
  serviceName: veingate-postgresql
  selector:
    matchLabels: {app.kubernetes.io/component: postgresql}
  template:
    metadata:
      labels: {app.kubernetes.io/component: postgresql}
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
        - name: postgresql
          image: postgres:15-bookworm
          command: [sh, /etc/veingate/start-postgresql.sh]
          args: [-h, 0.0.0.0]
          env:
            - {name: PGDATA, value: /var/lib/postgresql/data/veingate}
            - {name: PGHOST, value: /run/postgresql}
          envFrom:
            - secretRef: {name: veingate-postgresql}
          ports: [{name: postgresql, containerPort: 5432}]
          startupProbe:
            tcpSocket: {port: postgresql}
            periodSeconds: 2
            failureThreshold: 150
          readinessProbe:
            exec: {command: [pg_isready, --quiet, --username, postgres]}
            timeoutSeconds: 5
          livenessProbe:
            tcpSocket: {port: postgresql}
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {cpu: "2", memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: scripts, mountPath: /etc/veingate, readOnly: true}
            - {name: data, mountPath: /var/lib/postgresql/data}
            - {name: socket, mountPath: /run/postgresql}
      volumes:
        - name: scripts
          configMap: {name: veingate-postgresql}
        - name: socket
          emptyDir: {}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 10Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: veingate-postgresql
spec:
  selector: {app.kubernetes.io/component: postgresql}
  ports: [{name: postgresql, port: 5432}]
